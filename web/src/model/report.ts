// The report document, as src/report/report.h defines it.

export type Unit =
    | "text"
    | "function"
    | "path"
    | "code"
    | "id_list"
    | "call_path"
    | "flag"
    | "id"
    | "count"
    | "ratio"
    | "factor"
    | "seconds"
    | "bytes"
    | "hertz"
    | "megahertz"
    | "per_second"
    | "bytes_per_second"
    | "flops"
    | "flops_per_second"
    | "watts"
    | "joules"
    | "celsius"
    | "of_row";
export type Method = "counted" | "sampled" | "modelled";
export type View = "table" | "tree" | "flame" | "series" | "matrix" | "timeline" | "listing" | "roofline";

/** Null is missing. */
export type Cell = string | number | null;

/** What a column or a fact holds. */
export interface Field {
    id: string;
    title: string;
    unit: Unit;
    method?: Method;
    key?: boolean;
    detail?: boolean;
    meaning?: string;
}

export interface Fact extends Field {
    group: "headline" | "trust" | "context";
    value: Cell;
}

export interface Finding {
    id: string;
    severity: "high" | "medium" | "low";
    where?: string;
    evidence?: string;
    advice?: string;
    table?: string;
    row: number;
    /** The seconds that mending it could save; 0 if there is no estimate. */
    gain: number;
}

/** Each row's cell is an index into the values, so that work on a value is done once for all its rows. */
export interface Cells {
    codes: Uint32Array;
    values: Cell[];
}

export interface Column extends Field {
    /** Decoded when first asked for. */
    cells(): Cells;
}

export interface Table {
    id: string;
    title: string;
    meaning?: string;
    view: View;
    rowCount: number;
    columns: Column[];
}

export interface Report {
    task: string;
    title: string;
    summary?: string;
    nextCommand?: string;
    facts: Fact[];
    findings: Finding[];
    notes: string[];
    tables: Table[];
    intervals: Report[];
}

export const CALL_PATH_SEPARATOR = " → ";

export function isText(field: Field): boolean {
    return ["text", "function", "path", "code", "id_list", "call_path"].includes(field.unit);
}

export function cellAt(column: Column | undefined, row: number): Cell {
    const cells = column?.cells();
    return cells?.values[cells.codes[row] ?? -1] ?? null;
}

/** NaN if the cell holds no number. */
export function numberAt(column: Column | undefined, row: number): number {
    const cell = cellAt(column, row);
    return typeof cell === "number" ? cell : NaN;
}

export function numbersOf(column: Column): Float64Array {
    const { codes, values } = column.cells();
    const distinct = Float64Array.from(values, (value) => (typeof value === "number" ? value : NaN));
    const numbers = new Float64Array(codes.length);
    for (let row = 0; row < codes.length; row++) numbers[row] = distinct[codes[row]!]!;
    return numbers;
}

/** The greatest number in a column, and at least 0. */
export function maximumOf(column: Column | undefined): number {
    const values = column?.cells().values ?? [];
    return values.reduce<number>(
        (most, value) => (typeof value === "number" && value > most ? value : most),
        0,
    );
}

export function isAllMissing(column: Column): boolean {
    return column.cells().values.every((cell) => cell === null);
}

export function makeColumn(field: Field, values: Cell[]): Column {
    const cells = { codes: Uint32Array.from(values.keys()), values };
    return { ...field, cells: () => cells };
}

export function findColumn(table: Table, id: string): Column | undefined {
    return table.columns.find((column) => column.id === id);
}

/** The column as it is in one row: that of `of_row` takes the unit that the row names. */
export function fieldAt(table: Table, column: Column, row: number): Field {
    if (column.unit !== "of_row") return column;
    return { ...column, unit: (cellAt(findColumn(table, "unit"), row) ?? "factor") as Unit };
}

export function keyColumns(table: Table): Column[] {
    return table.columns.filter((column) => column.key);
}

/** The first is the table's main value. */
export function measuredColumns(table: Table): Column[] {
    return table.columns.filter((column) => column.method && !isText(column));
}

/** The two sides of a column in a comparison. */
export function findSides(table: Table, id: string): [before: Column, after: Column] | undefined {
    const before = findColumn(table, `${id}_before`);
    const after = findColumn(table, `${id}_after`);
    return before && after && [before, after];
}

export function isChange(field: Field): boolean {
    return field.id === "change" || field.id === "change_s";
}

export function isWithinNoise(table: Table, row: number): boolean {
    return cellAt(findColumn(table, "within_noise"), row) === 1;
}

/** Tables that are repeated for several events have ids such as "functions.cache-misses". */
export function eventOf(table: Table): string {
    return table.id.split(".").slice(1).join(".");
}
