// Frames are coloured by module or, in a comparison, by how much they changed.
import type { Calls } from "../../model/calls";
import { formatShort } from "../../model/format";
import type { Frame } from "../../model/frames";
import { findColumn, isWithinNoise } from "../../model/report";
import { TOP } from "../../model/tree";
import { CATEGORY_COUNT, mix, type Palette } from "../../ui/theme";

export interface Colouring {
    colourOf: (frame: Frame) => string;
    legend: [label: string, colour: string][];
}

const SHADES = [0, 0.07, 0.14, 0.21];

export function colourByModule(calls: Calls, palette: Palette): Colouring {
    const modules = findColumn(calls.table, "module");
    const { codes, values } = modules?.cells() ?? { codes: undefined, values: [""] };

    // The modules that cover most of the picture get the colours.
    const areas = new Float64Array(values.length);
    calls.totals[0]?.forEach((total, row) => (areas[codes?.[row] ?? 0]! += total || 0));
    const ranked = [...values.keys()]
        .filter((code) => values[code] !== null)
        .sort((a, b) => areas[b]! - areas[a]!);
    const coloured = ranked.slice(0, CATEGORY_COUNT);
    const shades = palette.fills.map((fill) => SHADES.map((shade) => mix(fill, palette.surface, shade)));

    const legend: Colouring["legend"] = modules
        ? coloured.map((code, index) => [formatShort(values[code]!, modules), palette.fills[index]!])
        : [];
    if (ranked.length > coloured.length) legend.push(["other modules", palette.neutral]);
    return {
        legend,
        colourOf: ({ row }) =>
            row === TOP
                ? palette.neutral
                : (shades[coloured.indexOf(codes?.[row] ?? 0)]?.[calls.functions[row]! % SHADES.length] ??
                  palette.neutral),
    };
}

/** Only top-down frames are rows of the table, with a verdict on noise. */
export function colourByChange(calls: Calls, inverted: boolean, palette: Palette): Colouring {
    const judged = !inverted && findColumn(calls.table, "within_noise");
    return {
        legend: [
            ["less than before", palette.less],
            [judged ? "within noise" : "unchanged", palette.neutral],
            ["more than before", palette.more],
        ],
        colourOf: ({ row, amounts }) => {
            const [before = 0, after = 0] = amounts.map((amount) => amount || 0);
            if (before === after || (judged && isWithinNoise(calls.table, row))) return palette.neutral;
            const strength = Math.abs(after - before) / Math.max(before, after);
            return mix(palette.neutral, after > before ? palette.more : palette.less, Math.sqrt(strength));
        },
    };
}
