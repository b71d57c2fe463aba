// Where the frames of a flame graph go.
import type { Frame, Route } from "../../model/frames";
import type { Point } from "../../ui/Surface";

export const LEVEL_HEIGHT = 20;
const LEAST_WIDTH = 1.5;

export interface Box {
    /** Absent in a box that stands for a run of frames too narrow to draw, which would else look like self time. */
    frame?: Frame;
    parent?: Box;
    level: number;
    x: number;
    width: number;
}

/** The boxes of each level, left to right. `zoomed` are the frames from the top that take the full width. */
export function layOut(zoomed: Frame[], measure: number, width: number): Box[][] {
    const levels: Box[][] = [];
    for (const [level, frame] of zoomed.entries())
        levels.push([{ frame, parent: levels.at(-1)?.[0], level, x: 0, width }]);

    const scale = width / (zoomed.at(-1)?.amounts[measure] ?? NaN);
    for (;;) {
        const boxes: Box[] = [];
        for (const parent of levels.at(-1) ?? []) {
            let { x } = parent;
            for (const frame of parent.frame?.children() ?? []) {
                const frameWidth = frame.amounts[measure]! * scale;
                if (!(frameWidth > 0)) continue;
                const last = boxes.at(-1);
                if (frameWidth < LEAST_WIDTH && last?.parent === parent && !last.frame)
                    last.width += frameWidth;
                else
                    boxes.push({
                        frame: frameWidth < LEAST_WIDTH ? undefined : frame,
                        parent,
                        level: levels.length,
                        x,
                        width: frameWidth,
                    });
                x += frameWidth;
            }
        }
        if (!boxes.length) return levels;
        levels.push(boxes);
    }
}

export function boxAt(levels: Box[][], { x, y }: Point): Box | undefined {
    return levels[Math.floor(y / LEVEL_HEIGHT)]?.find((box) => x >= box.x && x < box.x + box.width);
}

export function routeOf(box: Box): Route {
    const route = [];
    for (let at = box; at.parent; at = at.parent)
        if (at.frame) route.push(at.parent.frame!.children().indexOf(at.frame));
    return route.reverse();
}

export function sideways(levels: Box[][], box: Box, step: 1 | -1): Box | undefined {
    const frames = levels[box.level]!.filter((other) => other.frame);
    return frames[frames.indexOf(box) + step];
}

export function widestChild(levels: Box[][], box: Box): Box | undefined {
    const children = levels[box.level + 1]?.filter((child) => child.parent === box && child.frame);
    return children?.sort((a, b) => b.width - a.width)[0];
}
