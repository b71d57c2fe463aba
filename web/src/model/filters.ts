// Narrowing a table to some values of its keys, and to one of two ways of telling the same thing.
import { findColumn, keyColumns, type Column, type Table } from "./report";
import { collator, rowTest } from "./rows";

const MOST_CHOICES = 1024;

export interface Filter {
    column: Column;
    choices: string[];
}

/** One for each key that names a place or a kind, and whose values come more than once. */
export function filtersOf(table: Table): Filter[] {
    const keys = keyColumns(table);
    if (keys.length < 2) return [];
    return keys
        .filter(({ unit, detail }) => !detail && (unit === "id" || unit === "text"))
        .map((column) => ({ column, values: column.cells().values.filter((value) => value !== null) }))
        .filter(
            ({ values }) => values.length > 1 && values.length <= Math.min(MOST_CHOICES, table.rowCount / 2),
        )
        .map(({ column, values }) => ({ column, choices: values.map(String).sort(collator.compare) }));
}

/** `only` is a query string of column ids and values. Columns that the table lacks are passed over. */
export function filterTest(table: Table, only: string | undefined): (row: number) => boolean {
    const tests = [...new URLSearchParams(only)].flatMap(([id, wanted]) => {
        const column = findColumn(table, id);
        return column ? [rowTest(column, (cell) => String(cell) === wanted)] : [];
    });
    return (row) => tests.every((test) => test(row));
}

export function tellsMissesBothWays(table: Table): boolean {
    return Boolean(findColumn(table, "miss_share") && findColumn(table, "mpki"));
}

export function withMissesAs(table: Table, asMpki: boolean): Table {
    if (!tellsMissesBothWays(table)) return table;
    return { ...table, columns: table.columns.filter(({ id }) => id !== (asMpki ? "miss_share" : "mpki")) };
}
