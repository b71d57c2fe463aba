// The source and the assembly of a function, and how their rows correspond.
import { functionTest, type FunctionName } from "./functions";
import { cellAt, eventOf, findColumn, measuredColumns, numberAt, type Report, type Table } from "./report";
import { allRows } from "./rows";

export interface Listing {
    table: Table;
    rows: Uint32Array;
    /** The function whose code this is, if not the one that was asked for. */
    host?: string;
}

export interface CodeRow {
    table: Table;
    row: number;
}

export function listingTables(report: Report, event: string): Table[] {
    return report.tables.filter((table) => table.view === "listing" && eventOf(table) === event);
}

function hostOf(report: Report, event: string, name: FunctionName): FunctionName | undefined {
    const table = report.tables.find((other) => eventOf(other) === event && findColumn(other, "inlined_in"));
    const row = table && allRows(table).find(functionTest(table, name));
    const host = table && cellAt(findColumn(table, "inlined_in"), row ?? -1);
    return typeof host === "string" ? { function: host, module: name.module } : undefined;
}

/** An inlined function has no instructions of its own, so it gets those of the function that holds it. */
export function listingsOf(report: Report, event: string, name: FunctionName): Listing[] {
    const rowsOf = (table: Table, of: FunctionName) => allRows(table).filter(functionTest(table, of));
    return listingTables(report, event)
        .map((table): Listing => {
            const rows = rowsOf(table, name);
            const host = !rows.length && findColumn(table, "address") && hostOf(report, event, name);
            return host ? { table, rows: rowsOf(table, host), host: host.function } : { table, rows };
        })
        .filter(({ rows }) => rows.length > 0);
}

const INSTRUCTION_BYTES_MAX = 15;

/** Whether code was left out between a row and the one before it. */
export function followsGap({ table, rows }: Listing, row: number): boolean {
    if (row === rows[0]) return false;
    const address = findColumn(table, "address");
    const addressAt = (at: number) => parseInt(String(cellAt(address, at)), 16);
    if (cellAt(address, row) !== null)
        return Math.abs(addressAt(row) - addressAt(row - 1)) > INSTRUCTION_BYTES_MAX;
    const line = findColumn(table, "line");
    const hasText = cellAt(findColumn(table, "text"), row) !== null;
    return hasText && numberAt(line, row) !== numberAt(line, row - 1) + 1;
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

/** An instruction from an inlined function is on two lines: that of the call, and its own. */
function linesOf({ table, row }: CodeRow): string[] {
    const part = (id: string) => cellAt(findColumn(table, id), row);
    return ["", "inlined_"]
        .filter((prefix) => part(`${prefix}line`) !== null)
        .map((prefix) => `${part(`${prefix}line`) ?? ""}:${part(`${prefix}file`) ?? ""}`);
}

/** The rows that are on the chosen row's line. Among instructions, that is its innermost one. */
export function linkedRows({ table, rows }: Listing, chosen: CodeRow): Uint32Array {
    const lines = linesOf(chosen).slice(table === chosen.table ? -1 : 0);
    return rows.filter((row) => linesOf({ table, row }).some((line) => lines.includes(line)));
}
