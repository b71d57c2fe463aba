// Choosing, ordering and grouping the rows of a table. A row is known by its index in the table.
import { formatShort } from "./format";
import { cellAt, isText, numbersOf, type Cell, type Column, type Table } from "./report";

export interface Order {
    column: Column;
    descending: boolean;
}

export function allRows(table: Table): Uint32Array {
    const rows = new Uint32Array(table.rowCount);
    for (let row = 0; row < rows.length; row++) rows[row] = row;
    return rows;
}

/** A test of rows that asks `accept` once for each distinct value. */
export function rowTest(column: Column, accept: (cell: Cell) => boolean): (row: number) => boolean {
    const { codes, values } = column.cells();
    const accepted = values.map(accept);
    return (row) => accepted[codes[row]!]!;
}

/** Whether a name or id in a row contains the query, in any case. */
export function searchTest(table: Table, query: string): (row: number) => boolean {
    const wanted = query.toLowerCase();
    if (!wanted) return () => true;
    const contains = (cell: Cell) => cell !== null && String(cell).toLowerCase().includes(wanted);
    const tests = table.columns
        .filter((column) => isText(column) || (column.unit === "id" && column.id !== "depth"))
        .map((column) => rowTest(column, contains));
    return (row) => tests.some((test) => test(row));
}

export const collator = new Intl.Collator("en", { numeric: true });

function textRanks(column: Column): Float64Array {
    const { codes, values } = column.cells();
    const texts = values.map((value) => formatShort(value, column));
    const ranks = new Float64Array(values.length).fill(NaN);
    [...values.keys()]
        .filter((code) => values[code] !== null)
        .sort((a, b) => collator.compare(texts[a]!, texts[b]!))
        .forEach((code, rank) => (ranks[code] = rank));
    return Float64Array.from(codes, (code) => ranks[code]!);
}

/** Missing cells come last in either direction, and ties keep the table's order. */
export function rowComparison({ column, descending }: Order): (a: number, b: number) => number {
    const ranks = (isText(column) ? textRanks(column) : numbersOf(column)).map((rank) =>
        Number.isNaN(rank) ? Infinity : descending ? -rank : rank,
    );
    return (a, b) => ranks[a]! - ranks[b]! || a - b;
}

/** Numbers the rows so that those that agree in all the columns, and only those, share a number. */
export function classifyRows(rowCount: number, columns: Column[]): { classes: Uint32Array; count: number } {
    const classes = columns[0]?.cells().codes.slice() ?? new Uint32Array(rowCount);
    let count = columns[0]?.cells().values.length ?? 1;

    for (const column of columns.slice(1)) {
        const { codes, values } = column.cells();
        // Most classes do not split, as most names are in one module: only those that do need the map.
        const firstCodes = new Int32Array(count).fill(-1);
        const splits = new Map<number, number>();
        for (let row = 0; row < rowCount; row++) {
            const old = classes[row]!;
            const code = codes[row]!;
            if (firstCodes[old] === -1) firstCodes[old] = code;
            if (firstCodes[old] === code) continue;
            const pair = old * values.length + code;
            if (!splits.has(pair)) splits.set(pair, count++);
            classes[row] = splits.get(pair)!;
        }
    }
    return { classes, count };
}

export interface Group {
    label: string;
    rows: [number, ...number[]];
}

/** The rows that agree in all the columns, in order of first appearance. */
export function groupRows(table: Table, columns: Column[]): Group[] {
    const groups = new Map<number, Group>();
    classifyRows(table.rowCount, columns).classes.forEach((rowClass, row) => {
        const group = groups.get(rowClass);
        if (group) group.rows.push(row);
        else groups.set(rowClass, { label: labelOf(columns, row), rows: [row] });
    });
    return [...groups.values()];
}

export function labelOf(columns: Column[], row: number): string {
    const present = columns.filter((column, index) => index === 0 || cellAt(column, row) !== null);
    return present.map((column) => formatShort(cellAt(column, row), column)).join(" · ");
}

export function sortGroups(groups: Group[]): Group[] {
    return groups.sort((a, b) => collator.compare(a.label, b.label));
}
