import { useMemo, useState } from "preact/hooks";
import { functionAt, functionTest } from "../../model/functions";
import { listingTables } from "../../model/listing";
import { cellAt, findColumn, measuredColumns, numberAt, type Report, type Table } from "../../model/report";
import { allRows } from "../../model/rows";
import { Menu, Switch, Toolbar } from "../../ui/controls";
import { Details } from "../../ui/Details";
import { figuresAt } from "../../ui/figures";
import { functionPlace, useNavigation, type Place } from "../../ui/place";
import { Tip } from "../../ui/Surface";
import { useViewport } from "../../ui/viewport";
import { Axes, Line, Roofs } from "./Backdrop";
import { placeLabel, scalesOf, type Box, type Scales } from "./layout";
import { colourOf, latest, LEVELS, pointsOf, roofsOf, type Point, type Spot } from "./scene";

const KINDS = [
    { id: "region", name: "Regions" },
    { id: "function", name: "Functions" },
    { id: "loop", name: "Loops" },
];
const AXES = [{ name: "The level that bounds it", column: "bound_intensity" }, ...LEVELS];
const RADIUS = { least: 4, most: 17 };
const LONGEST_LABEL = 40;

/** A function's page, with a loop's line chosen; or else the table that has the point. */
function placeOf(report: Report, table: Table, { row, kind }: Point): Place {
    if (kind === "program" || kind === "region")
        return { table: kind === "region" ? "regions" : "functions" };
    const name = functionAt(table, row);
    const [source] = listingTables(report, "");
    const isOnLine = (at: number) =>
        ["file", "line"].every(
            (id) => cellAt(findColumn(source!, id), at) === cellAt(findColumn(table, id), row),
        );
    const line = source && allRows(source).filter(functionTest(source, name)).find(isOnLine);
    return { ...functionPlace(name, ""), code: line === undefined ? undefined : `${line}:${source!.id}` };
}

function Arrow({ from, to, gap }: { from: Spot; to: Spot; gap: number }) {
    const length = Math.hypot(to.x - from.x, to.y - from.y);
    if (length < 2 * gap + 6) return null;
    const along = (distance: number) => ({
        x: from.x + ((to.x - from.x) * distance) / length,
        y: from.y + ((to.y - from.y) * distance) / length,
    });
    return <Line from={along(gap)} to={along(length - gap - 2)} class="arrow" marker-end="url(#arrowhead)" />;
}

/** Where the point would lie by the bytes of each level. */
function Levels({ table, point, scales }: { table: Table; point: Point; scales: Scales }) {
    const y = point.after?.y ?? NaN;
    const marks = LEVELS.map((level) => ({
        ...level,
        x: numberAt(latest(table, level.column), point.row),
    })).filter(({ x }) => y > 0 && x >= scales.low.x && x <= scales.high.x);
    return (
        <g class="levels">
            {marks.map(({ id, x }) => {
                const spot = scales.place({ x, y });
                return <rect x={spot.x - 2} y={spot.y - 8} width={4} height={16} fill={colourOf(id)} />;
            })}
        </g>
    );
}

function figuresOf(table: Table, point: Point) {
    const bound = findColumn(table, "bound");
    const figures = figuresAt([...measuredColumns(table), ...(bound ? [bound] : [])], point.row).filter(
        ({ id, value }) =>
            value !== null && !/^(samples|change|bound_intensity|l\d_.*_(before|after))/.test(id),
    );
    return [{ id: "name", title: "", unit: "text" as const, value: point.name }, ...figures];
}

export function RooflineView({ report, table }: { report: Report; table: Table }) {
    const { place, href, adjust } = useNavigation();
    const { ref, width, height } = useViewport();
    const [pointer, setPointer] = useState<{ point: Point; event?: MouseEvent }>();
    const axis = AXES.find(({ column }) => column === place.measure) ?? AXES[0]!;
    const roofs = useMemo(() => roofsOf(table), [table]);
    const all = useMemo(() => pointsOf(table, axis.column), [table, axis]);
    const kinds = KINDS.filter(({ id }) => all.some(({ kind }) => kind === id));
    const kind = kinds.find(({ id }) => id === place.only) ?? kinds[0];
    const points = all.filter((point) => point.kind === "program" || point.kind === kind?.id);

    const spots = all.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    const scales = scalesOf(roofs, spots, width, height);
    const drawn = points.map((point) => {
        const share = point.seconds / points[0]!.seconds || 0;
        const radius =
            point.kind === "program"
                ? RADIUS.most + 4
                : Math.max(RADIUS.least, RADIUS.most * Math.sqrt(share));
        const centre = scales.place(point.after ?? point.before!);
        const box = { x: centre.x - radius, y: centre.y - radius, width: 2 * radius, height: 2 * radius };
        return { point, radius, centre, box };
    });
    const taken: Box[] = drawn.filter(({ point }) => point.kind !== "program").map(({ box }) => box);

    return (
        <>
            <Toolbar status="Area is time. A shaded band is what writes add to a roof">
                {kinds.length > 1 && (
                    <Switch
                        label="Points"
                        options={kinds.map(({ name }) => name)}
                        chosen={kinds.indexOf(kind!)}
                        onChoose={(index) => adjust({ only: kinds[index]?.id })}
                    />
                )}
                <label>
                    Bytes at
                    <Menu
                        label="Bytes at"
                        options={AXES.map(({ name }) => name)}
                        chosen={AXES.indexOf(axis)}
                        onChoose={(index) => adjust({ measure: AXES[index]?.column })}
                    />
                </label>
            </Toolbar>
            <div ref={ref} class="surface roofline">
                {width > 0 && (
                    <svg width={width} height={height} role="group" aria-label="Roofline chart">
                        <marker
                            id="arrowhead"
                            viewBox="0 0 6 6"
                            refX="5"
                            refY="3"
                            markerWidth="6"
                            markerHeight="6"
                            orient="auto"
                        >
                            <path d="M0 0 6 3 0 6z" />
                        </marker>
                        <Axes scales={scales} />
                        <Roofs roofs={roofs} scales={scales} />
                        {drawn.map(({ point, radius, centre, box }) => {
                            const text =
                                point.name.length > LONGEST_LABEL
                                    ? `${point.name.slice(0, LONGEST_LABEL - 1)}…`
                                    : point.name;
                            const label = placeLabel(text, box, taken, width);
                            const start = point.before && scales.place(point.before);
                            return (
                                <a
                                    class={`point ${point.kind}`}
                                    style={{ color: colourOf(point.bound) }}
                                    href={href(placeOf(report, table, point))}
                                    aria-label={point.name}
                                    onPointerMove={(event) => setPointer({ point, event })}
                                    onPointerLeave={() => setPointer(undefined)}
                                    onFocus={() => setPointer({ point })}
                                >
                                    {start && <circle class="before" cx={start.x} cy={start.y} r={radius} />}
                                    {start && <Arrow from={start} to={centre} gap={radius} />}
                                    {point.after && <circle cx={centre.x} cy={centre.y} r={radius} />}
                                    {label && (
                                        <text x={label.x} y={label.y + label.height - 3}>
                                            {text}
                                        </text>
                                    )}
                                </a>
                            );
                        })}
                        {pointer && <Levels table={table} point={pointer.point} scales={scales} />}
                    </svg>
                )}
                {pointer?.event && (
                    <Tip event={pointer.event}>
                        <Details figures={figuresOf(table, pointer.point)} />
                    </Tip>
                )}
            </div>
            <div class="selection line" aria-live="polite">
                {pointer ? (
                    <Details figures={figuresOf(table, pointer.point)} />
                ) : (
                    "A point has the colour of the roof that bounds it, and leads to its source."
                )}
            </div>
        </>
    );
}
