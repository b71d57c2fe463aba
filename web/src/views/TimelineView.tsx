import { useCallback, useMemo, useState } from "preact/hooks";
import { formatCount } from "../model/format";
import {
    cellAt,
    maximumOf,
    numberAt,
    type Cell,
    type Column,
    type Report,
    type Table,
} from "../model/report";
import { searchTest } from "../model/rows";
import { linksOf, roundTimes, timelineOf, type Link } from "../model/timeline";
import { MeasureMenu, ResetZoom, Search, Toolbar } from "../ui/controls";
import { Details } from "../ui/Details";
import { figuresAt, HeatScale, Swatch } from "../ui/figures";
import { rowOf, spanOf, useNavigation, zoomOf, type Span } from "../ui/place";
import { fillTextWithin, Surface, type Point } from "../ui/Surface";
import { CATEGORY_COUNT, hatching, heat, usePalette, type Palette } from "../ui/theme";
import { clamp, useViewport } from "../ui/viewport";

const LABELS = 190;
const RIGHT = 16;
const HEADER = 30;
const LANE_HEIGHT = 26;
const BAR_HEIGHT = 20;
const TICK_SPACE = 110;
const MAX_ARROWS = 300;
const ARROW_HEAD = 6;
const MAX_SWATCHES = 2 * CATEGORY_COUNT;

/** The states of threads and ranks look the same in every report. Sleeping and work recede behind waits. */
function threadStateColours({ categories, fills, neutral }: Palette): Map<Cell, string | undefined> {
    return new Map([
        ["running", categories[2]],
        ["runnable", categories[1]],
        ["blocked", neutral],
        ["compute", fills[2]],
        ["MPI", categories[0]],
        ["late sender", categories[1]],
        ["late receiver", categories[3]],
        ["collective wait", categories[4]],
        ["OpenMP wait", categories[5]],
        ["start or end", neutral],
    ]);
}

/** Stretches are coloured by their state if they have one, and otherwise by their value. */
function useColours(state: Column | undefined, value: Column | undefined) {
    const palette = usePalette();
    return useMemo(() => {
        const states: Cell[] = state?.cells().values.filter((cell) => cell !== null) ?? [];
        const fixed = threadStateColours(palette);
        const hues = [...palette.categories, ...palette.fills];
        const colours = states.every((cell) => fixed.has(cell))
            ? fixed
            : new Map(states.map((cell, index) => [cell, hues[index % hues.length]]));
        const stateColour = (cell: Cell) => colours.get(cell) ?? palette.neutral;
        const swatches = states
            .slice(0, MAX_SWATCHES)
            .map((cell) => <Swatch colour={stateColour(cell)}>{cell}</Swatch>);
        if (states.length > MAX_SWATCHES)
            swatches.push(
                <span>The colours repeat for {states.length - MAX_SWATCHES} more: point at a stretch.</span>,
            );
        const maximum = value?.unit === "ratio" ? Math.max(1, maximumOf(value)) : maximumOf(value);
        const missing = hatching(palette);
        const valueColour = (amount: number) =>
            Number.isNaN(amount) ? missing : heat(palette, amount / maximum || 0);
        return {
            colourOf: (row: number) =>
                state ? stateColour(cellAt(state, row)) : valueColour(numberAt(value, row)),
            legend: state ? swatches : value && <HeatScale column={value} maximum={maximum} />,
        };
    }, [state, value, palette]);
}

function traceArrow(context: CanvasRenderingContext2D, from: Point, to: Point) {
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    for (const turn of [-0.4, 0.4]) {
        context.moveTo(to.x, to.y);
        context.lineTo(
            to.x - ARROW_HEAD * Math.cos(angle + turn),
            to.y - ARROW_HEAD * Math.sin(angle + turn),
        );
    }
}

/** `pointOf` gives the middle of a lane at a time. */
function paintLinks(
    context: CanvasRenderingContext2D,
    messages: Link[],
    path: Link[],
    pointOf: (lane: number, time: number) => Point,
) {
    context.lineWidth = 1;
    context.beginPath();
    for (const { from, to, start, end } of messages)
        traceArrow(context, pointOf(from, start), pointOf(to, end));
    context.stroke();
    for (const { from, start, end } of path) {
        const [left, right] = [pointOf(from, start), pointOf(from, end)];
        context.fillRect(left.x, left.y + BAR_HEIGHT / 2, right.x - left.x, 3);
    }
}

export function TimelineView({ report, table }: { report: Report; table: Table }) {
    const { place, go, adjust } = useNavigation();
    const palette = usePalette();
    const viewport = useViewport();
    const { width, height, scrollTop } = viewport;
    const {
        lanes: allLanes,
        starts,
        ends,
        extent,
        state,
        measures,
    } = useMemo(() => timelineOf(table), [table]);
    const lanes = useMemo(() => {
        const isMatch = searchTest(table, place.search ?? "");
        return allLanes.filter((lane) => lane.rows.some(isMatch));
    }, [table, allLanes, place.search]);
    const value = measures.find((measure) => measure.id === place.measure) ?? measures[0];
    const { colourOf, legend } = useColours(state, value);

    const [from, to] = spanOf(place.zoom) ?? extent;
    const left = Math.min(LABELS, Math.round(width * 0.3));
    const scale = (width - left - RIGHT) / (to - from);
    const xOf = useCallback(
        (time: number) => left + (clamp(time, from, to) - from) * scale,
        [left, from, to, scale],
    );
    const timeOf = (x: number) => clamp(from + (x - left) / scale, from, to);
    const yOf = (lane: number) => HEADER + lane * LANE_HEIGHT;

    const allMessages = useMemo(() => linksOf(report, table, "messages", lanes), [report, table, lanes]);
    const path = useMemo(() => linksOf(report, table, "path", lanes), [report, table, lanes]);
    const messages = useMemo(
        () => allMessages.filter(({ start, end }) => end >= from && start <= to),
        [allMessages, from, to],
    );

    const paint = useCallback(
        (context: CanvasRenderingContext2D) => {
            const first = Math.floor(scrollTop / LANE_HEIGHT);
            lanes.slice(first, first + Math.ceil(height / LANE_HEIGHT)).forEach(({ label, rows }, index) => {
                const y = yOf(first + index);
                context.fillStyle = palette.text;
                fillTextWithin(context, label, 12, y + BAR_HEIGHT / 2, left - 24);
                context.fillStyle = palette.line;
                context.fillRect(left, y + BAR_HEIGHT / 2, xOf(to) - left, 1);
                // Each pixel shows the stretch at its middle, so that brief ones are neither favoured nor lost as a kind.
                for (const row of rows) {
                    const [start, end] = [Math.round(xOf(starts[row]!)), Math.round(xOf(ends[row]!))];
                    if (start === end) continue;
                    context.fillStyle = colourOf(row);
                    context.fillRect(start, y, end - start, BAR_HEIGHT);
                }
            });

            context.save();
            context.beginPath();
            context.rect(left, scrollTop, xOf(to) - left, height);
            context.clip();
            context.strokeStyle = context.fillStyle = palette.text;
            paintLinks(context, messages.slice(0, MAX_ARROWS), path, (lane, time) => ({
                x: left + (time - from) * scale,
                y: yOf(lane) + BAR_HEIGHT / 2,
            }));
            context.restore();

            context.fillStyle = palette.surface;
            context.fillRect(0, scrollTop, width, HEADER - 2);
            context.fillStyle = palette.muted;
            for (const time of roundTimes(from, to, (width - left) / TICK_SPACE)) {
                context.fillRect(Math.round(xOf(time)), scrollTop + 9, 1, HEADER - 13);
                fillTextWithin(context, `${time} s`, xOf(time) + 5, scrollTop + 15, width - xOf(time) - 5);
            }
        },
        [
            lanes,
            starts,
            ends,
            messages,
            path,
            left,
            from,
            to,
            scale,
            xOf,
            colourOf,
            width,
            height,
            scrollTop,
            palette,
        ],
    );

    const [current, setCurrent] = useState(rowOf(place));
    const lane = useMemo(() => lanes.findIndex(({ rows }) => rows.includes(current ?? -1)), [lanes, current]);
    const step = (lanesDown: number, stretchesOn: number) => () => {
        const rows = lanes[clamp(lane + lanesDown, 0, lanes.length - 1)]?.rows;
        const time = starts[current ?? -1] ?? from;
        const index = rows?.findLastIndex((row) => starts[row]! <= time) ?? 0;
        setCurrent(rows?.[clamp(index + stretchesOn, 0, rows.length - 1)]);
    };
    const zoomBy = (factor: number) => () => {
        const middle = starts[current ?? -1] ?? (from + to) / 2;
        const half = ((to - from) * factor) / 2;
        const span: Span = [Math.max(extent[0], middle - half), Math.min(extent[1], middle + half)];
        adjust({ zoom: zoomOf(span) });
    };
    const rowAt = ({ x, y }: Point) => {
        const rows =
            x >= left && y >= scrollTop + HEADER
                ? lanes[Math.floor((y - HEADER) / LANE_HEIGHT)]?.rows
                : undefined;
        return rows?.find((row) => starts[row]! <= timeOf(x) && timeOf(x) < ends[row]!);
    };
    const describe = (row: number | undefined) =>
        row !== undefined && <Details figures={figuresAt(table.columns, row)} />;
    const cursor =
        current === undefined || lane < 0
            ? undefined
            : {
                  x: xOf(starts[current]!),
                  y: yOf(lane),
                  width: xOf(ends[current]!) - xOf(starts[current]!),
                  height: BAR_HEIGHT,
              };

    return (
        <>
            <Toolbar status={formatCount(lanes.length, "lane")}>
                <Search label="Search lanes" />
                {!state && <MeasureMenu measures={measures} chosen={value} />}
                <ResetZoom />
            </Toolbar>
            <div class="legend">
                {legend}
                {path.length > 0 && <span>▁ critical path</span>}
                {messages.length > 0 && (
                    <span>
                        → message
                        {messages.length > MAX_ARROWS &&
                            `: the ${MAX_ARROWS} longest waited for; zoom for others`}
                    </span>
                )}
            </div>
            <Surface
                kind="timeline"
                label="Timeline. Arrow keys move, plus and minus zoom, Escape resets."
                viewport={viewport}
                contentHeight={yOf(lanes.length)}
                headerHeight={HEADER}
                paint={paint}
                cursor={cursor}
                tipAt={(point) => describe(rowAt(point))}
                onPick={(point) => setCurrent(rowAt(point))}
                onDrag={(fromX, toX) => go({ zoom: zoomOf([timeOf(fromX), timeOf(toX)]) })}
                keys={{
                    ArrowUp: step(-1, 0),
                    ArrowDown: step(1, 0),
                    ArrowLeft: step(0, -1),
                    ArrowRight: step(0, 1),
                    "+": zoomBy(0.5),
                    "-": zoomBy(2),
                    Escape: () => go({ zoom: undefined }),
                }}
            />
            <div class="selection line" aria-live="polite">
                {describe(current) || "Drag across the lanes to zoom."}
            </div>
        </>
    );
}
