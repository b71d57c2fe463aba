import { useMemo, useState } from "preact/hooks";
import { formatCount } from "../model/format";
import {
    cellAt,
    findColumn,
    isAllMissing,
    isText,
    maximumOf,
    measuredColumns,
    numberAt,
    type Table,
} from "../model/report";
import { rowComparison, searchTest } from "../model/rows";
import { TOP, Tree } from "../model/tree";
import { gridColumn, orderOf, shownColumns } from "../ui/columns";
import { DetailsSwitch, Search, Toolbar } from "../ui/controls";
import { Grid, type GridColumn } from "../ui/Grid";
import { rowOf, useNavigation } from "../ui/place";
import { RowTexts } from "./TableView";

const INDENT = 14;
const LABEL_WIDTH = 260;
/** A tree of more rows starts with only its heavy branches open. */
const SMALL_TREE = 200;
/** One that marks a path starts with only that open, if it has more rows than this. */
const SCREENFUL = 16;
const HEAVY_SHARE = 0.2;
/** Beyond this depth the labels go last, where they cannot push the figures off the screen. */
const SHALLOW = 8;

function startsOpen(table: Table, tree: Tree, linkedRow: number | undefined): (row: number) => boolean {
    const [main] = measuredColumns(table);
    const heavy = maximumOf(main) * HEAVY_SHARE;
    const above = new Set(tree.path(linkedRow ?? TOP).slice(0, -1));
    const mark = findColumn(table, "mark");
    if (mark && !isAllMissing(mark) && table.rowCount > SCREENFUL)
        return (row) => above.has(row) || cellAt(mark, row) !== null;
    return (row) => table.rowCount <= SMALL_TREE || above.has(row) || numberAt(main, row) >= heavy;
}

/** The rows that are shown. A search shows its matches and opens the way to them. */
function useBranches(table: Table, tree: Tree) {
    const { place } = useNavigation();
    const { search, sort } = place;
    const [openAtFirst] = useState(() => startsOpen(table, tree, rowOf(place)));
    const [choices, setChoices] = useState({ search, open: new Map<number, boolean>() });

    const matches = useMemo(
        () => (search ? tree.leadingTo(searchTest(table, search)) : undefined),
        [table, tree, search],
    );
    const compare = useMemo(() => {
        const order = orderOf(table, sort);
        return order && rowComparison(order);
    }, [table, sort]);

    return useMemo(() => {
        const chosen = choices.search === search ? choices.open : new Map<number, boolean>();
        const wanted = (row: number) => tree.children(row).filter((child) => matches?.[child] ?? true);
        const isOpen = (row: number) =>
            chosen.get(row) ?? (matches ? wanted(row).length > 0 : openAtFirst(row));
        const rows = tree.flatten((row) => {
            if (row !== TOP && !isOpen(row)) return [];
            const children = chosen.get(row) ? tree.children(row) : wanted(row);
            return compare ? children.sort(compare) : children;
        });
        const setOpen = (row: number, open: boolean) =>
            setChoices({ search, open: new Map(chosen).set(row, open) });
        return { rows, isOpen, setOpen };
    }, [tree, search, matches, compare, choices, openAtFirst]);
}

export function TreeView({ table }: { table: Table }) {
    const { place, adjust } = useNavigation();
    const tree = useMemo(() => new Tree(table), [table]);
    const { rows, isOpen, setOpen } = useBranches(table, tree);
    const depth = useMemo(
        () => rows.reduce((most, row) => Math.max(most, tree.depths[row]!), 0),
        [rows, tree],
    );
    const selected = rowOf(place);
    const select = (row: number) => adjust({ row: String(row) });

    const indented = (column: GridColumn): GridColumn => ({
        ...column,
        width: LABEL_WIDTH + depth * INDENT,
        grow: 100,
        cell: (row) => (
            <div class="branch" style={{ paddingLeft: tree.depths[row]! * INDENT }}>
                <i onClick={() => setOpen(row, !isOpen(row))} />
                {column.cell(row)}
            </div>
        ),
    });
    const sorting = { sort: place.sort, onSort: (sort?: string) => adjust({ sort }) };
    const shown = shownColumns(table, Boolean(place.details)).filter(
        ({ id }) => id !== "depth" && id !== "parent",
    );
    const label = shown.find((column) => column.key && isText(column)) ?? shown[0];
    const labels = label ? [indented(gridColumn(table, label, sorting))] : [];
    const isDeep = useMemo(() => tree.depths.some((rowDepth) => rowDepth > SHALLOW), [tree]);
    // A long bar leads the eye from a label to its figure.
    const longBar = isDeep ? undefined : measuredColumns(table).find(({ unit }) => unit === "ratio");
    const others = shown
        .filter((column) => column !== label)
        .map((column) => ({
            ...gridColumn(table, column, sorting),
            ...(column === longBar && { grow: 100 }),
        }));

    const onKeyDown = (event: KeyboardEvent) => {
        if (selected === undefined || !["ArrowLeft", "ArrowRight"].includes(event.key) || event.altKey)
            return;
        event.preventDefault();
        const parent = tree.parents[selected] ?? TOP;
        if (event.key === "ArrowRight") setOpen(selected, true);
        else if (tree.hasChildren(selected) && isOpen(selected)) setOpen(selected, false);
        else if (parent !== TOP) select(parent);
    };

    return (
        <>
            <Toolbar
                status={`${rows.length.toLocaleString("en-US")} of ${formatCount(table.rowCount, "row")}`}
            >
                <Search label="Search rows" />
                <DetailsSwitch columns={table.columns} />
            </Toolbar>
            <Grid
                role="treegrid"
                label={table.title}
                columns={isDeep ? [...others, ...labels] : [...labels, ...others]}
                rows={rows}
                selected={selected}
                onSelect={select}
                onKeyDown={onKeyDown}
                rowAttributes={(row) => ({
                    "aria-level": tree.depths[row]! + 1,
                    "aria-expanded": tree.hasChildren(row) ? isOpen(row) : undefined,
                })}
            />
            <RowTexts table={table} row={selected} />
        </>
    );
}
