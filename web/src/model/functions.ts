// Every table names a function by the same three columns.
import { cellAt, findColumn, keyColumns, type Column, type Table } from "./report";
import { rowTest } from "./rows";

const PARTS = ["function", "module", "variant"] as const;

/** A part is "" where its cell is missing, and absent where it is not known: then any will do. */
export type FunctionName = Partial<Record<(typeof PARTS)[number], string>>;

export function functionColumns(table: Table): Column[] {
    return PARTS.flatMap((part) => findColumn(table, part) ?? []);
}

export function namesFunctions(table: Table): boolean {
    return findColumn(table, "function") !== undefined;
}

export function hasRowPerFunction(table: Table): boolean {
    return namesFunctions(table) && keyColumns(table).every((key) => functionColumns(table).includes(key));
}

export function functionAt(table: Table, row: number): FunctionName {
    return Object.fromEntries(
        functionColumns(table).map((column) => [column.id, String(cellAt(column, row) ?? "")]),
    );
}

export function functionTest(table: Table, name: FunctionName): (row: number) => boolean {
    if (!namesFunctions(table)) return () => false;
    const tests = PARTS.flatMap((part) => {
        const column = findColumn(table, part);
        return column && name[part] !== undefined
            ? rowTest(column, (cell) => (cell ?? "") === name[part])
            : [];
    });
    return (row) => tests.every((test) => test(row));
}
