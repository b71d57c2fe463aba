// A series table as charts: lines over one shared list of times.
import {
    cellAt,
    fieldAt,
    findColumn,
    isText,
    keyColumns,
    measuredColumns,
    numberAt,
    type Column,
    type Field,
    type Table,
} from "./report";
import { groupRows, labelOf, type Group } from "./rows";

export interface Line {
    label: string;
    /** For each time: null where the cell is missing, and undefined where the line has no row. */
    values: (number | null | undefined)[];
}

export interface Chart {
    /** They have one unit. */
    columns: [Field, ...Field[]];
    lines: Line[];
    /** How many smaller lines were left out. */
    omitted: number;
}

export function splittingColumns(table: Table): Column[] {
    return keyColumns(table).filter((column) => column.id !== "time_s");
}

type LineMaker = (label: string, column: Column, rows: number[]) => Line;

function hasValues({ values }: Line): boolean {
    return values.some((value) => typeof value === "number");
}

/** As few keys as tell the lines apart. A number is named by its column. */
function labelsOf(keys: Column[], groups: Group[]): (group: Group) => string {
    const varying = keys.filter((key) => new Set(groups.map(({ rows }) => cellAt(key, rows[0]))).size > 1);
    const last = varying.slice(-1);
    const isEnough = last.some(
        (key) =>
            isText(key) && new Set(groups.map(({ rows }) => cellAt(key, rows[0]))).size === groups.length,
    );
    const named = (key: Column, row: number) => (isText(key) ? "" : `${key.title} `) + labelOf([key], row);
    return ({ rows: [row] }) =>
        (isEnough ? last : varying.length ? varying : keys)
            .filter((key) => cellAt(key, row) !== null)
            .map((key) => named(key, row))
            .join(" · ") || "All";
}

function splitChart(field: Field, lines: Line[], maxLines: number): Chart {
    const sums = new Map(
        lines
            .filter(hasValues)
            .map((line) => [line, line.values.reduce<number>((sum, value) => sum + (value ?? 0), 0)]),
    );
    const largest = new Set([...sums.keys()].sort((a, b) => sums.get(b)! - sums.get(a)!).slice(0, maxLines));
    return {
        columns: [field],
        lines: lines.filter((line) => largest.has(line)),
        omitted: sums.size - largest.size,
    };
}

/** Rows that name their units are different things: each value of the first key has a chart. */
function chartsByRow(
    table: Table,
    column: Column,
    groups: Group[],
    lineOf: LineMaker,
    maxLines: number,
): Chart[] {
    const [first, ...others] = splittingColumns(table).sort(
        (a, b) => Number(b.id === "metric") - Number(a.id === "metric"),
    );
    const byThing = new Map<string, Group[]>();
    for (const group of groups) {
        const thing = first ? labelOf([first], group.rows[0]) : column.title;
        byThing
            .set(thing, byThing.get(thing) ?? [])
            .get(thing)!
            .push(group);
    }
    return [...byThing].map(([title, own]) => {
        const label = labelsOf(others, own);
        const lines = own.map((group) => lineOf(others.length ? label(group) : title, column, group.rows));
        return splitChart(
            { ...fieldAt(table, column, own[0]!.rows[0]), title, meaning: undefined },
            lines,
            maxLines,
        );
    });
}

function chartsByUnit(measures: Column[], rows: number[], lineOf: LineMaker, maxLines: number): Chart[] {
    const charts: Chart[] = [];
    for (const column of measures) {
        const line = lineOf(column.title, column, rows);
        if (!hasValues(line)) continue;
        const shared = charts.find(
            ({ columns, lines }) => columns[0].unit === column.unit && lines.length < maxLines,
        );
        shared?.columns.push(column);
        shared?.lines.push(line);
        if (!shared) charts.push({ columns: [column], lines: [line], omitted: 0 });
    }
    return charts;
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
    const lineOf: LineMaker = (label, column, rows) => {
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
    if (!keys.length)
        return { times, charts: chartsByUnit(measures, groups[0]?.rows ?? [], lineOf, maxLines) };

    const label = labelsOf(keys, groups);
    const charts = measures.flatMap((column) =>
        column.unit === "of_row"
            ? chartsByRow(table, column, groups, lineOf, maxLines)
            : splitChart(
                  column,
                  groups.map((group) => lineOf(label(group), column, group.rows)),
                  maxLines,
              ),
    );
    return { times, charts: charts.filter(({ lines }) => lines.length) };
}
