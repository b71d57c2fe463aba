// The source and the assembly of a function, and how their rows correspond.
import { functionTest, type FunctionName } from "./functions";
import { cellAt, eventOf, findColumn, measuredColumns, numberAt, type Report, type Table } from "./report";
import { allRows } from "./rows";

export interface Listing {
    table: Table;
    rows: Uint32Array;
}

export interface CodeRow {
    table: Table;
    row: number;
}

export function listingTables(report: Report, event: string): Table[] {
    return report.tables.filter((table) => table.view === "listing" && eventOf(table) === event);
}

export function listingsOf(tables: Table[], name: FunctionName): Listing[] {
    return tables
        .map((table) => ({ table, rows: allRows(table).filter(functionTest(table, name)) }))
        .filter(({ rows }) => rows.length > 0);
}

/** The table's main value, or in a comparison the greater of its two sides. */
export function heatAt(table: Table, row: number): number {
    const [main] = measuredColumns(table);
    const after = findColumn(table, main?.id.replace(/_before$/, "_after") ?? "");
    return Math.max(numberAt(main, row) || 0, numberAt(after, row) || 0);
}

export function hottestRow(table: Table, rows: Uint32Array): number | undefined {
    return rows.length
        ? rows.reduce((best, row) => (heatAt(table, row) > heatAt(table, best) ? row : best))
        : undefined;
}

export function isSameLine(a: CodeRow, b: CodeRow): boolean {
    const part = ({ table, row }: CodeRow, id: string) => cellAt(findColumn(table, id), row);
    return (
        part(a, "line") !== null && part(a, "line") === part(b, "line") && part(a, "file") === part(b, "file")
    );
}
