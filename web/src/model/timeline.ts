// A timeline table as lanes of stretches.
import { findColumn, keyColumns, measuredColumns, numbersOf, type Column, type Table } from "./report";
import { groupRows, type Group } from "./rows";

export interface Timeline {
    /** The rows of each are in order of time. */
    lanes: Group[];
    starts: Float64Array;
    ends: Float64Array;
    extent: [from: number, to: number];
    state: Column | undefined;
    measures: Column[];
}

export function timelineOf(table: Table): Timeline {
    const timesOf = (id: string) => {
        const column = findColumn(table, id);
        return column ? numbersOf(column) : new Float64Array(table.rowCount);
    };
    const [starts, ends] = [timesOf("start_s"), timesOf("end_s")];
    const isOther = ({ id }: Column) => !["start_s", "end_s", "state"].includes(id);

    const lanes = groupRows(table, keyColumns(table).filter(isOther));
    for (const lane of lanes) lane.rows.sort((a, b) => starts[a]! - starts[b]!);
    const from = starts.reduce((least, start) => (start < least ? start : least), Infinity);
    const to = ends.reduce((most, end) => (end > most ? end : most), -Infinity);
    return {
        lanes,
        starts,
        ends,
        extent: from < to ? [from, to] : [0, 1],
        state: findColumn(table, "state"),
        measures: measuredColumns(table).filter(isOther),
    };
}

/** About `count` round times between two others. */
export function roundTimes(from: number, to: number, count: number): number[] {
    const rough = (to - from) / Math.max(1, count);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) =>
        Number(((first + index) * step).toPrecision(12)),
    );
}
