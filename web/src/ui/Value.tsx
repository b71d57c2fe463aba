// One cell, drawn by its unit.
import { formatCell, formatShort, MISSING, shortFunction } from "../model/format";
import { functionAt, type FunctionName } from "../model/functions";
import {
    CALL_PATH_SEPARATOR,
    cellAt,
    eventOf,
    fieldAt,
    findColumn,
    isChange,
    isWithinNoise,
    type Column,
    type Table,
} from "../model/report";
import { functionPlace, useNavigation } from "./place";

export function Missing() {
    return (
        <span class="missing" title="Missing: not measured, or absent">
            {MISSING}
        </span>
    );
}

/** Links in rows are no tab stops: the arrow keys and Enter reach them. */
export function FunctionLink({
    name,
    table,
    tabIndex = -1,
}: {
    name: FunctionName;
    table: Table;
    tabIndex?: number;
}) {
    const { href } = useNavigation();
    return (
        <a
            class="function"
            href={href(functionPlace(name, eventOf(table)))}
            title={name.function}
            tabIndex={tabIndex}
        >
            {shortFunction(name.function ?? "")}
            {name.variant && <span class="faint"> {name.variant}</span>}
        </a>
    );
}

/** The columns that a function's cell shows, so that they need no room of their own. */
export const FOLDED_INTO_FUNCTION = ["variant", "inlined", "inlined_in"];

/** A file's cell has its line too. */
export function shortTextAt(table: Table, column: Column, row: number): string {
    const line = column.id === "file" ? cellAt(findColumn(table, "line"), row) : null;
    return formatShort(cellAt(column, row), fieldAt(table, column, row)) + (line === null ? "" : `:${line}`);
}

function RowFunction({ table, row }: { table: Table; row: number }) {
    return (
        <>
            <FunctionLink name={functionAt(table, row)} table={table} />
            {cellAt(findColumn(table, "inlined"), row) === 1 && <span class="tag">inlined</span>}
        </>
    );
}

const PATH_CUT = "…";

function CallPath({ path, table }: { path: string; table: Table }) {
    return (
        <span class="call-path">
            <bdi>
                {path
                    .split(CALL_PATH_SEPARATOR)
                    .map((name, index) => [
                        index > 0 && CALL_PATH_SEPARATOR,
                        name === PATH_CUT ? name : <FunctionLink name={{ function: name }} table={table} />,
                    ])}
            </bdi>
        </span>
    );
}

export function Value({ table, column, row }: { table: Table; column: Column; row: number }) {
    const cell = cellAt(column, row);
    // A column with no title holds marks, which most rows lack.
    if (cell === null) return column.title.trim() ? <Missing /> : null;

    if (typeof cell === "string") {
        if (column.unit === "call_path") return <CallPath path={cell} table={table} />;
        if (column.id === "function") return <RowFunction table={table} row={row} />;
        if (column.unit === "function") return <FunctionLink name={{ function: cell }} table={table} />;
        return (
            <span class={column.unit} title={cell}>
                {shortTextAt(table, column, row)}
            </span>
        );
    }

    const text = formatCell(cell, fieldAt(table, column, row));
    if (isChange(column) && isWithinNoise(table, row))
        return (
            <span class="faint" title="Within sampling noise">
                ≈ {text}
            </span>
        );
    const tone =
        cell === 0 && column.unit !== "id"
            ? "faint"
            : !isChange(column)
              ? undefined
              : cell > 0
                ? "more"
                : "less";
    return (
        <span class={tone} title={String(cell)}>
            {text}
        </span>
    );
}
