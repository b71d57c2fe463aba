// Rows of equal height, of which only those in view exist. Tables, trees and listings are drawn on it.
import type { ComponentChildren, HTMLAttributes } from "preact";
import { useId, useLayoutEffect, useMemo } from "preact/hooks";
import { clamp, offsetToShow, useViewport } from "./viewport";

export interface GridColumn {
    header: ComponentChildren;
    /** In pixels. The columns that `grow` share the rest of the room in that proportion. */
    width: number;
    grow: number;
    /** Where there is room, one that does not grow widens to this. */
    most?: number;
    numeric: boolean;
    sorted?: "ascending" | "descending";
    cell: (row: number) => ComponentChildren;
}

interface Props {
    label: string;
    columns: GridColumn[];
    rows: Uint32Array;
    selected: number | undefined;
    onSelect: (row: number) => void;
    /** The row to keep in view, if not the selected one. */
    shown?: number;
    rowHeight?: number;
    role?: "grid" | "treegrid";
    rowAttributes?: (row: number) => HTMLAttributes<HTMLDivElement>;
    onKeyDown?: (event: KeyboardEvent) => void;
}

const HEADER_HEIGHT = 42;
const SPARE_ROWS = 8;
/** Browsers cannot lay out much more. Beyond it, a pixel of scrolling moves the rows by several. */
const MAX_HEIGHT = 8_000_000;

export function Grid(props: Props) {
    const { label, columns, rows, selected, onSelect, shown = selected, rowHeight = 28 } = props;
    const { ref, height, scrollTop } = useViewport();
    const id = useId();

    const room = Math.max(0, height - HEADER_HEIGHT);
    const fullHeight = rows.length * rowHeight;
    const bodyHeight = Math.min(fullHeight, MAX_HEIGHT);
    const stretch = fullHeight > bodyHeight ? (fullHeight - room) / (bodyHeight - room) : 1;
    const offset = scrollTop * stretch;
    const first = clamp(Math.floor(offset / rowHeight) - SPARE_ROWS, 0, rows.length);
    const inView = [...rows.subarray(first, first + Math.ceil(room / rowHeight) + 2 * SPARE_ROWS)];

    const shownIndex = useMemo(() => rows.indexOf(shown ?? -1), [rows, shown]);
    useLayoutEffect(() => {
        const element = ref.current!;
        const size = element.clientHeight - HEADER_HEIGHT;
        if (shownIndex < 0) element.scrollTop = 0;
        else
            element.scrollTop =
                offsetToShow(element.scrollTop * stretch, size, shownIndex * rowHeight, rowHeight) / stretch;
    }, [ref, shownIndex, rowHeight, stretch]);

    const onKeyDown = (event: KeyboardEvent) => {
        if (event.target !== event.currentTarget) return;
        if (event.key === "Enter") ref.current?.querySelector<HTMLElement>("[aria-selected=true] a")?.click();
        const page = Math.floor(room / rowHeight);
        const steps = {
            ArrowDown: 1,
            ArrowUp: -1,
            PageDown: page,
            PageUp: -page,
            End: Infinity,
            Home: -Infinity,
        };
        const step = new Map(Object.entries(steps)).get(event.key);
        if (step && rows.length) {
            event.preventDefault();
            onSelect(rows[clamp(shownIndex + step, 0, rows.length - 1)]!);
        }
        props.onKeyDown?.(event);
    };

    const layout = {
        "--columns": columns
            .map(({ width, grow, most = width }) => `minmax(${width}px, ${grow ? `${grow}fr` : `${most}px`})`)
            .join(" "),
        "--row-height": `${rowHeight}px`,
        minWidth: columns.reduce((sum, column) => sum + column.width, 0),
    };
    return (
        <div
            ref={ref}
            class="grid"
            role={props.role ?? "grid"}
            tabIndex={0}
            aria-label={label}
            aria-rowcount={rows.length + 1}
            aria-activedescendant={selected === undefined ? undefined : `${id}-${selected}`}
            onKeyDown={onKeyDown}
        >
            <div class="row head" role="row" style={{ ...layout, height: HEADER_HEIGHT }}>
                {columns.map((column) => (
                    <div
                        role="columnheader"
                        class={column.numeric ? "numeric" : undefined}
                        aria-sort={column.sorted}
                    >
                        {column.header}
                    </div>
                ))}
            </div>
            <div class="body" role="rowgroup" style={{ ...layout, height: bodyHeight }}>
                <div style={{ top: scrollTop - offset + first * rowHeight }}>
                    {inView.map((row, index) => (
                        <div
                            key={row}
                            id={`${id}-${row}`}
                            class="row"
                            role="row"
                            aria-rowindex={first + index + 2}
                            aria-selected={row === selected}
                            onClick={() => onSelect(row)}
                            {...props.rowAttributes?.(row)}
                        >
                            {columns.map((column) => (
                                <div role="gridcell" class={column.numeric ? "numeric" : undefined}>
                                    {column.cell(row)}
                                </div>
                            ))}
                        </div>
                    ))}
                </div>
            </div>
            {rows.length === 0 && <p class="empty">No rows.</p>}
        </div>
    );
}
