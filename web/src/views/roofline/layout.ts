// Log-log scales that hold all roofs and points, and labels that do not cover one another.
import type { Roof, Spot } from "./scene";

const MARGIN = { left: 92, right: 14, top: 14, bottom: 42 };

export interface Scales {
    low: Spot;
    high: Spot;
    /** The highest level roof, and the highest sloping one. */
    peak: number;
    widest: number;
    /** In pixels. */
    place: (spot: Spot) => Spot;
}

export function scalesOf(roofs: Roof[], spots: Spot[], width: number, height: number): Scales {
    const rates = (slopes: boolean) => roofs.filter((roof) => roof.slopes === slopes).map(({ rate }) => rate);
    const peak = Math.max(0, ...rates(false));
    const corners = peak ? rates(true).map((rate) => peak / rate) : [];
    const range = (values: number[], below: number, above: number) =>
        values.length ? [Math.min(...values) / below, Math.max(...values) * above] : [0.1, 10];
    const [left, right] = range([...corners, ...spots.map(({ x }) => x)], 6, 8) as [number, number];
    const [bottom, top] = range([...rates(false), ...spots.map(({ y }) => y)], 3, 1.8) as [number, number];
    const part = (value: number, from: number, to: number) => Math.log(value / from) / Math.log(to / from);
    return {
        low: { x: left, y: bottom },
        high: { x: right, y: top },
        peak: peak || top,
        widest: Math.max(0, ...rates(true)),
        place: ({ x, y }) => ({
            x: MARGIN.left + part(x, left, right) * (width - MARGIN.left - MARGIN.right),
            y: MARGIN.top + part(y, top, bottom) * (height - MARGIN.top - MARGIN.bottom),
        }),
    };
}

/** The powers of ten in a range. */
export function decadesOf(from: number, to: number): number[] {
    const first = Math.ceil(Math.log10(from));
    return Array.from(
        { length: Math.floor(Math.log10(to)) - first + 1 },
        (_, index) => 10 ** (first + index),
    );
}

/** The ends of a sloping roof, in pixels. */
export function slopeOf(scales: Scales, rate: number): [Spot, Spot] {
    const x = Math.max(scales.low.x, scales.low.y / rate);
    return [scales.place({ x, y: x * rate }), scales.place({ x: scales.peak / rate, y: scales.peak })];
}

export interface Box extends Spot {
    width: number;
    height: number;
}

const LABEL = { characterWidth: 6.6, height: 15 };

function overlap(a: Box, b: Box): boolean {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/** A free place beside a circle, which it adds to `taken`; none if all are taken. */
export function placeLabel(text: string, circle: Box, taken: Box[], chartWidth: number): Box | undefined {
    const size = { width: text.length * LABEL.characterWidth, height: LABEL.height };
    const middle = {
        x: circle.x + (circle.width - size.width) / 2,
        y: circle.y + (circle.height - size.height) / 2,
    };
    const box = [
        { ...middle, x: circle.x + circle.width + 4 },
        { ...middle, y: circle.y + circle.height + 1 },
        { ...middle, x: circle.x - size.width - 4 },
        { ...middle, y: circle.y - size.height - 1 },
    ]
        .map((corner) => ({ ...corner, ...size }))
        .find(
            (tried) =>
                tried.x > MARGIN.left &&
                tried.x + tried.width < chartWidth &&
                !taken.some((other) => overlap(tried, other)),
        );
    if (box) taken.push(box);
    return box;
}
