import { useMemo } from "preact/hooks";
import { basename, formatCell, shortFunction } from "../model/format";
import { functionAt, functionColumns, functionTest } from "../model/functions";
import {
    followsGap,
    heatAt,
    hottestRow,
    linkedRows,
    listingsOf,
    listingTables,
    type CodeRow,
    type Listing,
} from "../model/listing";
import {
    cellAt,
    eventOf,
    findColumn,
    measuredColumns,
    numberAt,
    type Column,
    type Report,
    type Table,
} from "../model/report";
import { groupRows } from "../model/rows";
import { CELL_PADDING, CHARACTER_WIDTH, gridColumn } from "../ui/columns";
import { Menu, Toolbar } from "../ui/controls";
import { Grid, type GridColumn } from "../ui/Grid";
import { functionPlace, rowOf, useNavigation } from "../ui/place";

const ROW_HEIGHT = 22;
const MAX_LINE_LENGTH = 400;

function filesOf({ table, rows }: Listing): string[] {
    const column = findColumn(table, "file");
    return [...new Set(Array.from(rows, (row) => cellAt(column, row)))].filter(
        (file) => typeof file === "string",
    );
}

/** Most lines have no samples. Leaving their cells blank makes the others stand out. */
function codeColumns(listing: Listing): GridColumn[] {
    const { table, rows } = listing;
    const compact = (column: Column): GridColumn => {
        const plain = gridColumn(table, column);
        const length = rows.reduce(
            (most, row) => Math.max(most, formatCell(cellAt(column, row), column).length),
            column.title.length,
        );
        const fitted = Math.ceil(Math.min(length, MAX_LINE_LENGTH) * CHARACTER_WIDTH) + CELL_PADDING;
        const isBlank = (row: number) =>
            cellAt(column, row) === null || (column.method && numberAt(column, row) === 0);
        return {
            ...plain,
            width: column.unit === "path" ? plain.width : Math.max(column.method ? 68 : 0, fitted - 8),
            grow: column.id === "text" ? 1 : 0,
            cell: (row) =>
                isBlank(row) ? undefined : column.unit === "path" ? (
                    plain.cell(row)
                ) : (
                    <span class={column.method || column.id === "text" ? undefined : "faint"}>
                        {formatCell(cellAt(column, row), column)}
                    </span>
                ),
        };
    };
    const place =
        listing.host && findColumn(table, "inlined_line")
            ? "inlined_line"
            : filesOf(listing).length > 1
              ? "file"
              : "line";
    const ids = [place, "address", "text"];
    const others = ids
        .flatMap((id) => findColumn(table, id) ?? [])
        .filter((column) => rows.some((row) => cellAt(column, row) !== null));
    return [...measuredColumns(table), ...others].map(compact);
}

function Pane({ listing, chosen }: { listing: Listing; chosen: CodeRow }) {
    const { adjust } = useNavigation();
    const { table, rows } = listing;
    const columns = useMemo(() => codeColumns(listing), [listing]);
    const hottest = useMemo(() => hottestRow(table, rows)!, [table, rows]);
    const linked = linkedRows(listing, chosen);
    const selected = chosen.table === table ? chosen.row : undefined;
    const [file] = filesOf(listing);
    const hasText = rows.some((row) => cellAt(findColumn(table, "text"), row) !== null);
    return (
        <section class="pane">
            <h3>
                {table.title}{" "}
                <span class="faint" title={file}>
                    {listing.host
                        ? `of ${shortFunction(listing.host)}, which inlines it`
                        : basename(file ?? "")}
                    {!hasText && ": the recording lacks its text"}
                </span>
            </h3>
            <Grid
                label={table.title}
                columns={columns}
                rows={rows}
                rowHeight={ROW_HEIGHT}
                selected={selected}
                shown={selected ?? hottestRow(table, linked) ?? hottest}
                onSelect={(row) => adjust({ code: `${row}:${table.id}` })}
                rowAttributes={(row) => ({
                    class: `row${linked.includes(row) ? " linked" : ""}${followsGap(listing, row) ? " gap" : ""}`,
                    style: { "--heat": Math.sqrt(heatAt(table, row) / heatAt(table, hottest)) || 0 },
                })}
            />
        </section>
    );
}

/** Listings side by side. Choosing a row marks the rows of the same line in all of them. */
export function Code({ listings, start }: { listings: Listing[]; start?: CodeRow }) {
    const { place } = useNavigation();
    const [first] = listings;
    if (!first) return null;

    const row = parseInt(place.code ?? "");
    const table = listings.find(
        (listing) => place.code === `${row}:${listing.table.id}` && listing.rows.includes(row),
    )?.table;
    const chosen = table
        ? { table, row }
        : (start ?? { table: first.table, row: hottestRow(first.table, first.rows)! });
    return (
        <div class="panes">
            {listings.map((listing) => (
                <Pane key={listing.table.id} listing={listing} chosen={chosen} />
            ))}
        </div>
    );
}

/** The functions that any of the listings has, hottest first. */
function listedFunctions(tables: Table[]) {
    // The last entry for a function wins, and should be the first table's: its assembly includes what it inlines.
    const all = tables.toReversed().flatMap((table) =>
        groupRows(table, functionColumns(table)).map(({ label, rows }) => ({
            label,
            name: functionAt(table, rows[0]),
            heat: rows.reduce((sum, row) => sum + heatAt(table, row), 0),
        })),
    );
    return [...new Map(all.map((entry) => [JSON.stringify(entry.name), entry])).values()].sort(
        (a, b) => b.heat - a.heat,
    );
}

export function ListingView({ report, table }: { report: Report; table: Table }) {
    const { place, href, go } = useNavigation();
    const tables = useMemo(() => listingTables(report, eventOf(table)), [report, table]);
    const functions = useMemo(() => listedFunctions(tables), [tables]);

    const row = rowOf(place);
    const wanted = row === undefined ? place : functionAt(table, row);
    const index = Math.max(
        0,
        functions.findIndex(
            ({ name }) =>
                name.function === wanted.function &&
                name.module === wanted.module &&
                name.variant === wanted.variant,
        ),
    );
    const name = functions[index]?.name;
    const listings = useMemo(
        () => (name ? listingsOf(report, eventOf(table), name) : []),
        [report, table, name],
    );
    if (!name) return <p class="empty">No rows.</p>;

    return (
        <>
            <Toolbar status="Lines with no figure have no samples">
                <Menu
                    label="Function"
                    options={functions.map(({ label }) => label)}
                    chosen={index}
                    onChoose={(choice) => go({ ...functions[choice]?.name, row: undefined, code: undefined })}
                />
                <a href={href(functionPlace(name, eventOf(table)))}>Callers and callees</a>
            </Toolbar>
            <Code
                listings={listings}
                start={row !== undefined && functionTest(table, name)(row) ? { table, row } : undefined}
            />
        </>
    );
}
