// A canvas that scrolls, with tips. It is only as large as the viewport, however tall its content is.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { usePalette } from "./theme";
import { offsetToShow, type Viewport } from "./viewport";

/** In the content's coordinates. */
export interface Point {
    x: number;
    y: number;
}

export interface Rectangle extends Point {
    width: number;
    height: number;
}

interface Props {
    kind: "flame" | "matrix" | "timeline";
    label: string;
    viewport: Viewport;
    contentHeight: number;
    /** Draws in the content's coordinates. It is called again when it changes, so it should be memoised. */
    paint: (context: CanvasRenderingContext2D) => void;
    tipAt: (point: Point) => ComponentChildren;
    /** What the keyboard is at. It is outlined and kept in view. */
    cursor: Rectangle | undefined;
    /** The height of what `paint` pins to the top of the viewport. */
    headerHeight?: number;
    onPick: (point: Point) => void;
    onDrag?: (fromX: number, toX: number) => void;
    /** By the name of the key. */
    keys: Record<string, () => void>;
}

const LEAST_DRAG = 5;
const TIP_GAP = 14;

/** A canvas blurs unless it covers a whole number of them. */
function devicePixels(length: number): number {
    return Math.floor(length * devicePixelRatio);
}

export function Tip({ event, children }: { event: MouseEvent; children: ComponentChildren }) {
    const { clientX: x, clientY: y } = event;
    const style = {
        ...(x < innerWidth / 2 ? { left: x + TIP_GAP } : { right: innerWidth - x + TIP_GAP }),
        ...(y < innerHeight * 0.6 ? { top: y + TIP_GAP } : { bottom: innerHeight - y + TIP_GAP }),
    };
    return (
        <div class="tip" role="tooltip" style={style}>
            {children}
        </div>
    );
}

export function Surface({
    kind,
    label,
    viewport,
    contentHeight,
    paint,
    tipAt,
    cursor,
    headerHeight = 0,
    onPick,
    onDrag,
    keys,
}: Props) {
    const { ref, width, height, scrollTop } = viewport;
    const { font } = usePalette();
    const canvas = useRef<HTMLCanvasElement>(null);
    const [pointer, setPointer] = useState<MouseEvent>();
    const [pressedX, setPressedX] = useState<number>();

    useLayoutEffect(() => {
        const element = canvas.current!;
        element.width = devicePixels(width);
        element.height = devicePixels(height);
        const context = element.getContext("2d")!;
        context.scale(devicePixelRatio, devicePixelRatio);
        context.translate(0, -scrollTop);
        context.font = font;
        context.textBaseline = "middle";
        if (width) paint(context);
    }, [paint, font, width, height, scrollTop]);

    const { y: cursorY, height: cursorHeight = 0 } = cursor ?? {};
    useLayoutEffect(() => {
        const element = ref.current!;
        if (cursorY === undefined) return;
        element.scrollTop = offsetToShow(
            element.scrollTop,
            element.clientHeight - headerHeight,
            cursorY - headerHeight,
            cursorHeight,
        );
    }, [ref, cursorY, cursorHeight, headerHeight]);

    const pointOf = (event: MouseEvent): Point => {
        const { left, top } = canvas.current!.getBoundingClientRect();
        return { x: event.clientX - left, y: event.clientY - top + scrollTop };
    };
    const press = (event: PointerEvent) => {
        if (event.button !== 0) return;
        canvas.current!.setPointerCapture(event.pointerId);
        setPressedX(pointOf(event).x);
    };
    const release = (event: PointerEvent) => {
        if (pressedX === undefined) return;
        const point = pointOf(event);
        setPressedX(undefined);
        if (Math.abs(point.x - pressedX) < LEAST_DRAG) onPick(point);
        else onDrag?.(Math.min(pressedX, point.x), Math.max(pressedX, point.x));
    };
    const onKeyDown = (event: KeyboardEvent) => {
        const action = keys[event.key];
        if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        setPointer(undefined);
        action();
    };

    const point = pointer && pointOf(pointer);
    const tip = point && tipAt(point);
    return (
        <div
            ref={ref}
            class={`surface ${kind}`}
            role="application"
            aria-label={label}
            tabIndex={0}
            onKeyDown={onKeyDown}
        >
            <div style={{ height: contentHeight }}>
                <canvas
                    ref={canvas}
                    style={{
                        width: devicePixels(width) / devicePixelRatio,
                        height: devicePixels(height) / devicePixelRatio,
                        cursor: tip ? "pointer" : "default",
                    }}
                    onPointerDown={press}
                    onPointerUp={release}
                    onPointerMove={setPointer}
                    onPointerLeave={() => setPointer(undefined)}
                />
                {cursor && (
                    <div
                        class="cursor"
                        style={{ left: cursor.x, top: cursor.y, width: cursor.width, height: cursor.height }}
                    />
                )}
                {onDrag && point && pressedX !== undefined && (
                    <div
                        class="dragged"
                        style={{ left: Math.min(pressedX, point.x), width: Math.abs(point.x - pressedX) }}
                    />
                )}
            </div>
            {tip && <Tip event={pointer}>{tip}</Tip>}
        </div>
    );
}

/** Draws as much of a text as fits, ending with an ellipsis if that is not all. */
export function fillTextWithin(
    context: CanvasRenderingContext2D,
    text: string,
    x: number,
    y: number,
    room: number,
) {
    const narrowestCharacter = 3;
    let length = Math.min(text.length, Math.floor(room / narrowestCharacter));
    while (length >= Math.min(2, text.length || 1)) {
        const shown = length < text.length ? `${text.slice(0, length)}…` : text;
        const { width } = context.measureText(shown);
        if (width <= room) {
            context.fillText(shown, x, y);
            return;
        }
        length = Math.min(length - 1, Math.floor((length * room) / width));
    }
}
