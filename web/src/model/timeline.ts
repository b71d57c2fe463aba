// A timeline table as lanes of stretches.
import {
    cellAt,
    findColumn,
    keyColumns,
    measuredColumns,
    numberAt,
    numbersOf,
    type Column,
    type Report,
    type Table,
} from "./report";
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

/** A line from a time in one lane to a time in another. The lanes are indexes. */
export interface Link {
    from: number;
    to: number;
    start: number;
    end: number;
}

/** The rows of the table "ID_SUFFIX" whose `from` and `to` both name one of the lanes. */
export function linksOf(report: Report, timeline: Table, suffix: string, lanes: Group[]): Link[] {
    const table = report.tables.find(({ id }) => id === `${timeline.id}_${suffix}`);
    if (!table) return [];
    const [from, to, start, end] = ["from", "to", "start_s", "end_s"].map((id) => findColumn(table, id));
    const indexes = new Map(lanes.map(({ label }, index) => [label, index]));
    const laneAt = (column: Column | undefined, row: number) =>
        indexes.get(String(cellAt(column, row))) ?? -1;
    return Array.from({ length: table.rowCount }, (_, row) => ({
        from: laneAt(from, row),
        to: laneAt(to, row),
        start: numberAt(start, row),
        end: numberAt(end, row),
    })).filter((link) => link.from >= 0 && link.to >= 0);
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
