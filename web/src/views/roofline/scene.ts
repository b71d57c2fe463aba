// The roofs and the points in a table of the view "roofline": see src/report/text_roofline.h.
import { basename, shortFunction } from "../../model/format";
import { cellAt, findColumn, findSides, numberAt, type Column, type Table } from "../../model/report";
import { allRows } from "../../model/rows";

/** FLOPs a byte, and FLOPs a second. */
export interface Spot {
    x: number;
    y: number;
}

export interface Roof {
    id: string;
    name: string;
    /** FLOPs a second if it is level, and bytes a second if it slopes. */
    rate: number;
    slopes: boolean;
    /** With writes as well as reads. */
    mixedRate: number;
}

export interface Point {
    row: number;
    kind: string;
    name: string;
    bound: string;
    seconds: number;
    /** In a comparison, either may be absent. Otherwise there is only `after`. */
    before?: Spot;
    after?: Spot;
}

export const LEVELS = [
    { id: "l1", name: "L1", column: "intensity" },
    { id: "l2", name: "L2", column: "l2_intensity" },
    { id: "l3", name: "L3", column: "l3_intensity" },
    { id: "dram", name: "DRAM", column: "dram_intensity" },
];

/** The column or, in a comparison, its side after. */
export function latest(table: Table, id: string): Column | undefined {
    return findSides(table, id)?.[1] ?? findColumn(table, id);
}

function textAt(table: Table, id: string, row: number): string {
    return String(cellAt(findColumn(table, id), row) ?? "");
}

export function roofsOf(table: Table): Roof[] {
    const rows = allRows(table).filter((row) => textAt(table, "kind", row) === "roof");
    return Array.from(rows, (row): Roof => {
        const rateOf = (id: string) => numberAt(latest(table, id), row);
        const slopes = rateOf("bytes_per_s") > 0;
        return {
            id: textAt(table, "bound", row),
            name: textAt(table, "name", row),
            rate: rateOf(slopes ? "bytes_per_s" : "flops_per_s"),
            slopes,
            mixedRate: rateOf("mixed_bytes_per_s"),
        };
    }).filter(({ rate }) => rate > 0);
}

function nameAt(table: Table, row: number): string {
    const [file, line] = [textAt(table, "file", row), textAt(table, "line", row)];
    const place = line ? ` ${basename(file)}:${line}` : textAt(table, "offset", row);
    return textAt(table, "name", row) || shortFunction(textAt(table, "function", row)) + place;
}

function spotAt(x: Column | undefined, y: Column | undefined, row: number): Spot | undefined {
    const spot = { x: numberAt(x, row), y: numberAt(y, row) };
    return spot.x > 0 && spot.y > 0 ? spot : undefined;
}

/** Longest first. `intensity` is the id of the column that they are placed by. */
export function pointsOf(table: Table, intensity: string): Point[] {
    const earlier = (id: string) => findSides(table, id)?.[0];
    return Array.from(allRows(table), (row) => ({
        row,
        kind: textAt(table, "kind", row),
        name: nameAt(table, row),
        bound: textAt(table, "bound", row),
        seconds: Math.max(numberAt(latest(table, "time_s"), row) || 0, numberAt(earlier("time_s"), row) || 0),
        before: spotAt(earlier(intensity), earlier("flops_per_s"), row),
        after: spotAt(latest(table, intensity), latest(table, "flops_per_s"), row),
    }))
        .filter((point) => point.kind !== "roof" && (point.before ?? point.after))
        .sort((a, b) => b.seconds - a.seconds);
}

/** A level has its own colour, and arithmetic that of text. */
export function colourOf(roofId: string): string {
    const category = [4, 2, 1, 5][LEVELS.findIndex(({ id }) => id === roofId)];
    return category === undefined ? "var(--text)" : `var(--category-${category})`;
}
