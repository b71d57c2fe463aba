// What a frame is called, and its figures.
import type { Calls } from "../../model/calls";
import { formatShort } from "../../model/format";
import type { Frame } from "../../model/frames";
import { cellAt } from "../../model/report";
import { TOP } from "../../model/tree";
import { figuresAt, type Figure } from "../../ui/figures";

const TOP_LABEL = "All stacks";

export function frameLabel({ names: [name] }: Calls, { row }: Frame): string {
    return row === TOP || !name ? TOP_LABEL : formatShort(cellAt(name, row), name);
}

export function frameFigures(calls: Calls, { row, amounts }: Frame, inverted: boolean): Figure[] {
    const names: Figure[] =
        row === TOP
            ? [{ id: "top", title: "", unit: "text", value: TOP_LABEL }]
            : figuresAt(calls.names, row);
    if (row !== TOP && !inverted) {
        const others = calls.table.columns.filter(
            (column) => column.id !== "depth" && !calls.names.includes(column),
        );
        return [...names, ...figuresAt(others, row)];
    }
    const sums = calls.measures.map((measure, index) => {
        const amount = amounts[index] ?? NaN;
        // An inverted frame is a part of a function's own time, so the column's title, "Total", would mislead.
        const title = calls.compares
            ? index
                ? "After"
                : "Before"
            : measure.unit === "seconds"
              ? "Time"
              : "On this path";
        return {
            ...measure,
            title: inverted ? title : measure.title,
            value: Number.isNaN(amount) ? null : amount,
        };
    });
    return [...names, ...sums];
}
