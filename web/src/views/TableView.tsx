import { useMemo, useState } from "preact/hooks";
import { filterTest } from "../model/filters";
import { formatCount } from "../model/format";
import { isText, type Cell, type Table } from "../model/report";
import { allRows, rowComparison, searchTest } from "../model/rows";
import { gridColumn, orderOf, shownColumns, type Sorting } from "../ui/columns";
import { DetailsSwitch, Filters, Search, Toolbar } from "../ui/controls";
import { Details } from "../ui/Details";
import { figuresAt } from "../ui/figures";
import { Grid } from "../ui/Grid";
import { rowOf, useNavigation } from "../ui/place";

const SHORT_TEXT = 40;

interface RowsProps extends Sorting {
    table: Table;
    rows: Uint32Array;
    details: boolean;
    selected: number | undefined;
    onSelect: (row: number) => void;
}

function SortedRows({ table, rows, details, sort, onSort, selected, onSelect }: RowsProps) {
    const sorted = useMemo(() => {
        const order = orderOf(table, sort);
        return order ? rows.slice().sort(rowComparison(order)) : rows;
    }, [table, rows, sort]);
    const columns = shownColumns(table, details).map((column) => gridColumn(table, column, { sort, onSort }));
    return (
        <Grid label={table.title} columns={columns} rows={sorted} selected={selected} onSelect={onSelect} />
    );
}

/** Some rows of a table, as one part of a page. */
export function TableExcerpt({ table, rows }: { table: Table; rows: Uint32Array }) {
    const [sort, setSort] = useState<string>();
    const [selected, setSelected] = useState<number>();
    return (
        <SortedRows
            table={table}
            rows={rows}
            details={false}
            sort={sort}
            onSort={setSort}
            selected={selected}
            onSelect={setSelected}
        />
    );
}

/** The names in the selected row, unshortened. Its height is fixed, so that rows do not move under a click. */
export function RowTexts({ table, row }: { table: Table; row: number | undefined }) {
    const texts = table.columns.filter(isText);
    const isLong = (cell: Cell) => typeof cell === "string" && cell.length > SHORT_TEXT;
    if (texts.every((column) => column.unit === "text" && !column.cells().values.some(isLong))) return null;
    return (
        <div class="selection">
            {row === undefined ? (
                "Select a row to see its texts in full."
            ) : (
                <Details figures={figuresAt(texts, row)} />
            )}
        </div>
    );
}

export function TableView({ table }: { table: Table }) {
    const { place, adjust } = useNavigation();
    const { search = "", only } = place;
    const rows = useMemo(
        () => allRows(table).filter(searchTest(table, search)).filter(filterTest(table, only)),
        [table, search, only],
    );
    const status = search || only ? `${rows.length.toLocaleString("en-US")} of ` : "";
    return (
        <>
            <Toolbar status={status + formatCount(table.rowCount, "row")}>
                <Search label="Search rows" />
                <Filters table={table} />
                <DetailsSwitch columns={table.columns} />
            </Toolbar>
            <SortedRows
                table={table}
                rows={rows}
                details={Boolean(place.details)}
                sort={place.sort}
                onSort={(sort) => adjust({ sort, row: undefined })}
                selected={rowOf(place)}
                onSelect={(row) => adjust({ row: String(row) })}
            />
            <RowTexts table={table} row={rowOf(place)} />
        </>
    );
}
