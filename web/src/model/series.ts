// A series table as charts: lines over one shared list of times.
import { findColumn, isText, keyColumns, measuredColumns, numberAt, type Column, type Table } from "./report";
import { groupRows } from "./rows";

export interface Line {
    label: string;
    /** For each time: null where the cell is missing, and undefined where the line has no row. */
    values: (number | null | undefined)[];
}

export interface Chart {
    /** They have one unit. */
    columns: [Column, ...Column[]];
    lines: Line[];
    /** How many smaller lines were left out. */
    omitted: number;
}

export function splittingColumns(table: Table): Column[] {
    return keyColumns(table).filter((column) => column.id !== "time_s");
}

/** Split rows make a chart for each column. Otherwise the columns of one unit share a chart. */
export function chartsOf(
    table: Table,
    isWanted: (row: number) => boolean,
    maxLines: number,
): { times: number[]; charts: Chart[] } {
    const time = findColumn(table, "time_s");
    const times = (time?.cells().values ?? [])
        .filter((value) => typeof value === "number")
        .sort((a, b) => a - b);
    const indexes = new Map(times.map((value, index) => [value, index]));
    const lineOf = (label: string, column: Column, rows: number[]): Line => {
        const values = new Array<number | null | undefined>(times.length).fill(undefined);
        for (const row of rows) {
            const index = indexes.get(numberAt(time, row));
            const value = numberAt(column, row);
            if (index !== undefined) values[index] = Number.isNaN(value) ? null : value;
        }
        return { label, values };
    };

    const keys = splittingColumns(table);
    const groups = groupRows(table, keys).filter(({ rows }) => isWanted(rows[0]));
    const measures = measuredColumns(table).filter((column) => column !== time);
    const charts: Chart[] = [];
    for (const column of measures) {
        if (keys.length) {
            const sums = new Map(
                groups.map((group) => [
                    group,
                    group.rows.reduce((sum, row) => sum + (numberAt(column, row) || 0), 0),
                ]),
            );
            const largest = new Set(
                [...groups].sort((a, b) => sums.get(b)! - sums.get(a)!).slice(0, maxLines),
            );
            const prefix = keys[0] && !isText(keys[0]) ? `${keys[0].title} ` : "";
            const lines = groups
                .filter((group) => largest.has(group))
                .map(({ label, rows }) => lineOf(prefix + label, column, rows));
            charts.push({ columns: [column], lines, omitted: groups.length - lines.length });
            continue;
        }
        const line = lineOf(column.title, column, groups[0]?.rows ?? []);
        const shared = charts.find(
            ({ columns, lines }) => columns[0].unit === column.unit && lines.length < maxLines,
        );
        shared?.columns.push(column);
        shared?.lines.push(line);
        if (!shared) charts.push({ columns: [column], lines: [line], omitted: 0 });
    }
    return { times, charts };
}
