import { useCallback, useMemo, useState } from "preact/hooks";
import { formatNumber, MISSING } from "../model/format";
import { keyColumns, maximumOf, measuredColumns, numberAt, type Table } from "../model/report";
import { groupRows, sortGroups } from "../model/rows";
import { MeasureMenu, Toolbar } from "../ui/controls";
import { Details } from "../ui/Details";
import { figuresAt, HeatScale } from "../ui/figures";
import { rowOf, useNavigation } from "../ui/place";
import { fillTextWithin, Surface, type Point } from "../ui/Surface";
import { heat, usePalette } from "../ui/theme";
import { clamp, useViewport } from "../ui/viewport";

const LABELS = 130;
const HEADER = 52;
const LABEL_SPACE = { x: 36, y: 16 };
const LEAST_LABELLED = { width: 56, height: 18 };
const NO_ROW = -1;

/** The labels of one side, and where along it each of the table's rows lies. */
function axisOf(table: Table, side: 0 | 1) {
    const keys = keyColumns(table).slice(side, side + 1);
    const groups = sortGroups(groupRows(table, keys));
    const positions = new Uint32Array(table.rowCount);
    groups.forEach(({ rows }, position) => rows.forEach((row) => (positions[row] = position)));
    return { title: keys[0]?.title ?? "", labels: groups.map((group) => group.label), positions };
}

function matrixOf(table: Table) {
    const [down, across] = [axisOf(table, 0), axisOf(table, 1)];
    const rows = down.labels.map(() => new Int32Array(across.labels.length).fill(NO_ROW));
    down.positions.forEach((y, row) => (rows[y]![across.positions[row]!] = row));
    return { down, across, rows };
}

export function MatrixView({ table }: { table: Table }) {
    const { place } = useNavigation();
    const palette = usePalette();
    const viewport = useViewport();
    const { down, across, rows } = useMemo(() => matrixOf(table), [table]);
    const measures = measuredColumns(table);
    const value = measures.find((measure) => measure.id === place.measure) ?? measures[0];
    const maximum = useMemo(() => maximumOf(value), [value]);
    const left = Math.min(LABELS, Math.round(viewport.width * 0.24));
    const width = Math.min(120, (viewport.width - left - 12) / across.labels.length);
    const height = Math.min(48, (viewport.height - HEADER - 12) / down.labels.length);

    const linked = rowOf(place) ?? NO_ROW;
    const [current, setCurrent] = useState({
        x: across.positions[linked] ?? 0,
        y: down.positions[linked] ?? 0,
    });
    const move = (x: number, y: number) => () =>
        setCurrent({
            x: clamp(current.x + x, 0, across.labels.length - 1),
            y: clamp(current.y + y, 0, down.labels.length - 1),
        });

    const paint = useCallback(
        (context: CanvasRenderingContext2D) => {
            const stride = { x: Math.ceil(LABEL_SPACE.x / width), y: Math.ceil(LABEL_SPACE.y / height) };
            const middle = (x: number, y: number) =>
                [left + (x + 0.5) * width, HEADER + (y + 0.5) * height] as const;
            context.fillStyle = palette.muted;
            context.fillText(`${across.title} →`, left, 16);
            context.textAlign = "right";
            fillTextWithin(context, `${down.title} ↓`, left - 10, HEADER - 12, left - 20);
            context.fillStyle = palette.text;
            down.labels.forEach(
                (label, y) =>
                    y % stride.y || fillTextWithin(context, label, left - 10, middle(0, y)[1], left - 20),
            );
            context.textAlign = "center";
            across.labels.forEach(
                (label, x) =>
                    x % stride.x ||
                    fillTextWithin(context, label, middle(x, 0)[0], HEADER - 12, stride.x * width - 4),
            );

            const gap = Math.min(width, height) > 8 ? 1 : 0;
            const labelled = width >= LEAST_LABELLED.width && height >= LEAST_LABELLED.height;
            rows.forEach((line, y) =>
                line.forEach((row, x) => {
                    const amount = numberAt(value, row);
                    const share = amount / maximum || 0;
                    if (!Number.isNaN(amount)) {
                        context.fillStyle = heat(palette, share);
                        context.fillRect(left + x * width, HEADER + y * height, width - gap, height - gap);
                    }
                    if (!labelled) return;
                    context.fillStyle = share > 0.65 ? palette.surface : palette.text;
                    context.fillText(value ? formatNumber(amount, value.unit) : MISSING, ...middle(x, y));
                }),
            );
        },
        [down, across, rows, value, maximum, left, width, height, palette],
    );

    const cellAt = ({ x, y }: Point) => {
        const cell = { x: Math.floor((x - left) / width), y: Math.floor((y - HEADER) / height) };
        return rows[cell.y]?.[cell.x] === undefined ? undefined : cell;
    };
    const describe = (cell: Point | undefined) => {
        if (!cell) return undefined;
        const ends = `${down.title} ${down.labels[cell.y]!} → ${across.title} ${across.labels[cell.x]!}`;
        const figures = figuresAt(measures, rows[cell.y]![cell.x]!);
        return <Details figures={[{ id: "ends", title: "", unit: "text", value: ends }, ...figures]} />;
    };

    return (
        <>
            <Toolbar status="Blank cells are missing">
                <MeasureMenu measures={measures} chosen={value} />
                {value && <HeatScale column={value} maximum={maximum} />}
            </Toolbar>
            <Surface
                kind="matrix"
                label="Heat matrix. Arrow keys move."
                viewport={viewport}
                contentHeight={0}
                paint={paint}
                tipAt={(point) => describe(cellAt(point))}
                onPick={(point) => setCurrent(cellAt(point) ?? current)}
                cursor={{ x: left + current.x * width, y: HEADER + current.y * height, width, height }}
                keys={{
                    ArrowLeft: move(-1, 0),
                    ArrowRight: move(1, 0),
                    ArrowUp: move(0, -1),
                    ArrowDown: move(0, 1),
                }}
            />
            <div class="selection line" aria-live="polite">
                {describe(current)}
            </div>
        </>
    );
}
