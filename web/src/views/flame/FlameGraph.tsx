// The picture of a flame graph, and moving about in it.
import { useCallback, useMemo, useState } from "preact/hooks";
import type { Calls } from "../../model/calls";
import type { Frame, Route } from "../../model/frames";
import { functionAt, namesFunctions } from "../../model/functions";
import { eventOf } from "../../model/report";
import { TOP } from "../../model/tree";
import { Details } from "../../ui/Details";
import { functionPlace, useNavigation } from "../../ui/place";
import { fillTextWithin, Surface, type Point } from "../../ui/Surface";
import { usePalette } from "../../ui/theme";
import { FunctionLink } from "../../ui/Value";
import { useViewport } from "../../ui/viewport";
import { frameFigures, frameLabel } from "./describe";
import { boxAt, layOut, LEVEL_HEIGHT, routeOf, sideways, widestChild, type Box } from "./layout";

interface Props {
    calls: Calls;
    inverted: boolean;
    /** The frames from the top to the one that is zoomed to. */
    zoomed: Frame[];
    /** Which of the measures gives the widths. */
    measure: number;
    colourOf: (frame: Frame) => string;
    isMatch: ((row: number) => boolean) | undefined;
    onZoom: (route: Route) => void;
}

const TEXT_PADDING = 4;
const LEAST_LABELLED_WIDTH = 28;

export function FlameGraph({ calls, inverted, zoomed, measure, colourOf, isMatch, onZoom }: Props) {
    const { href } = useNavigation();
    const palette = usePalette();
    const viewport = useViewport();
    const { width, height, scrollTop } = viewport;
    const levels = useMemo(() => layOut(zoomed, measure, width), [zoomed, measure, width]);
    const zoomedBox = levels[zoomed.length - 1]![0]!;

    const [visited, setVisited] = useState<{ levels: Box[][]; box: Box }>();
    const current = visited?.levels === levels ? visited.box : zoomedBox;
    const visit = (box: Box | undefined) => box && setVisited({ levels, box });

    const paint = useCallback(
        (context: CanvasRenderingContext2D) => {
            const shown = levels.slice(
                Math.floor(scrollTop / LEVEL_HEIGHT),
                Math.ceil((scrollTop + height) / LEVEL_HEIGHT),
            );
            for (const { frame, level, x, width: boxWidth } of shown.flat()) {
                const y = level * LEVEL_HEIGHT;
                const faded =
                    !frame ||
                    (isMatch ? frame.row === TOP || !isMatch(frame.row) : level < zoomed.length - 1);
                context.globalAlpha = faded ? (isMatch ? 0.25 : 0.5) : 1;
                context.fillStyle = frame ? colourOf(frame) : palette.neutral;
                context.fillRect(x, y, boxWidth - Math.min(1, boxWidth / 4), LEVEL_HEIGHT - 1);
                context.globalAlpha = 1;
                context.fillStyle = faded ? palette.muted : palette.text;
                if (isMatch && !faded)
                    context.fillRect(x, y + LEVEL_HEIGHT - 3, boxWidth - Math.min(1, boxWidth / 4), 2);
                if (boxWidth < LEAST_LABELLED_WIDTH) continue;
                fillTextWithin(
                    context,
                    frame ? frameLabel(calls, frame) : "[narrow frames]",
                    x + TEXT_PADDING,
                    y + LEVEL_HEIGHT / 2,
                    boxWidth - 2 * TEXT_PADDING,
                );
            }
        },
        [calls, levels, zoomed, scrollTop, height, colourOf, isMatch, palette],
    );

    const functionOf = ({ frame }: Box) =>
        frame && frame.row !== TOP && namesFunctions(calls.table)
            ? functionAt(calls.table, frame.row)
            : undefined;
    const choose = (box: Box | undefined) => {
        const name = box === zoomedBox && functionOf(box);
        if (name) location.hash = href(functionPlace(name, eventOf(calls.table)));
        else if (box) onZoom(routeOf(box));
    };
    const tipAt = (point: Point) => {
        const box = boxAt(levels, point);
        if (!box) return undefined;
        if (!box.frame) return "Frames too narrow to draw. Zoom in, or see the table.";
        const action = box === zoomedBox ? functionOf(box) && "Click to open the function" : "Click to zoom";
        return [<Details figures={frameFigures(calls, box.frame, inverted)} />, <small>{action}</small>];
    };

    const name = functionOf(current);
    const figures = frameFigures(calls, current.frame!, inverted);
    const cursor = {
        x: current.x,
        y: current.level * LEVEL_HEIGHT,
        width: current.width,
        height: LEVEL_HEIGHT - 1,
    };
    return (
        <>
            <Surface
                kind="flame"
                label="Flame graph. Arrow keys move, Enter zooms, Escape resets."
                viewport={viewport}
                contentHeight={levels.length * LEVEL_HEIGHT}
                paint={paint}
                tipAt={tipAt}
                cursor={cursor}
                onPick={(point) => choose(boxAt(levels, point))}
                keys={{
                    ArrowUp: () => visit(current.parent),
                    ArrowDown: () => visit(widestChild(levels, current)),
                    ArrowLeft: () => visit(sideways(levels, current, -1)),
                    ArrowRight: () => visit(sideways(levels, current, 1)),
                    Enter: () => choose(current),
                    Escape: () => onZoom([]),
                }}
            />
            <div class="selection line" aria-live="polite">
                {name && <FunctionLink name={name} table={calls.table} tabIndex={0} />}
                <Details figures={name ? figures.slice(calls.names.length) : figures} />
            </div>
        </>
    );
}
