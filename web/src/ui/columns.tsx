// The columns of a table as the columns of a grid.
import { namesFunctions } from "../model/functions";
import {
    cellAt,
    findColumn,
    isAllMissing,
    isChange,
    isText,
    measuredColumns,
    numberAt,
    type Column,
    type Table,
} from "../model/report";
import type { Order } from "../model/rows";
import type { GridColumn } from "./Grid";
import { FOLDED_INTO_FUNCTION, shortTextAt, Value } from "./Value";
import { clamp } from "./viewport";

export interface Sorting {
    /** As in Place. */
    sort: string | undefined;
    onSort: (sort: string | undefined) => void;
}

export const CHARACTER_WIDTH = 7.6;
export const CELL_PADDING = 24;
const BAR_WIDTH = 116;
const SPARE_CHARACTERS = 4;
const SAMPLED_ROWS = 200;

export function orderOf(table: Table, sort: string | undefined): Order | undefined {
    const column = findColumn(table, sort?.replace(/^-/, "") ?? "");
    return column && { column, descending: sort !== column.id };
}

/** Without `details`, it leaves out the detail columns, and lesser ones that are missing in every row. */
export function shownColumns(table: Table, details: boolean): Column[] {
    const [main] = measuredColumns(table);
    const isBlank = (column: Column) => column !== main && table.rowCount > 0 && isAllMissing(column);
    const isFolded = ({ id }: Column) => namesFunctions(table) && FOLDED_INTO_FUNCTION.includes(id);
    return table.columns
        .filter(({ id }) => id !== "line" || !findColumn(table, "file"))
        .filter((column) => details || !(column.detail || isFolded(column) || isBlank(column)));
}

/** The length of the longest cell, judged from the first rows and from some all through the table. */
function typicalLength(table: Table, column: Column): number {
    let length = 0;
    const stride = Math.ceil(table.rowCount / SAMPLED_ROWS);
    for (let row = 0; row < table.rowCount; row += row < SAMPLED_ROWS ? 1 : stride) {
        length = Math.max(length, shortTextAt(table, column, row).length);
    }
    return length;
}

function Header({ column, sorting }: { column: Column; sorting: Sorting | undefined }) {
    const content = [<span>{column.title}</span>, column.method && <small>{column.method}</small>];
    if (!sorting) return <div title={column.meaning}>{content}</div>;

    const cycle = column.method ? [`-${column.id}`, column.id] : [column.id, `-${column.id}`];
    const next = cycle[cycle.indexOf(sorting.sort ?? "") + 1];
    return (
        <button title={column.meaning} onClick={() => sorting.onSort(next)}>
            {content}
        </button>
    );
}

export function gridColumn(table: Table, column: Column, sorting?: Sorting): GridColumn {
    const text = isText(column);
    const length = typicalLength(table, column) + (isChange(column) ? 2 : 0);
    const least = Math.max(
        column.title.length + 1,
        column.method?.length ?? 0,
        text ? Math.min(length, column.id === "function" ? 22 : 14) : length,
    );
    const order = orderOf(table, sorting?.sort);
    const hasBar = column.unit === "ratio" && !isChange(column);
    const value = (row: number) => <Value table={table} column={column} row={row} />;
    const withBar = (row: number) => (
        <div class="bar">
            {cellAt(column, row) !== null && <i style={{ "--share": clamp(numberAt(column, row), 0, 1) }} />}
            {value(row)}
        </div>
    );
    return {
        header: <Header column={column} sorting={sorting} />,
        width: Math.max(hasBar ? BAR_WIDTH : 0, Math.ceil(least * CHARACTER_WIDTH) + CELL_PADDING),
        // A short label that took all the spare room would lie far from its figures.
        grow: text && column.unit !== "text" ? clamp(length, 8, column.unit === "path" ? 24 : 70) : 0,
        most:
            column.unit === "text"
                ? Math.ceil((length + SPARE_CHARACTERS) * CHARACTER_WIDTH) + CELL_PADDING
                : undefined,
        numeric: !text,
        sorted: order?.column === column ? (order.descending ? "descending" : "ascending") : undefined,
        cell: hasBar ? withBar : value,
    };
}
