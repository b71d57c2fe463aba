// The frames of a flame graph. They are made on demand, so that cost follows what is on the screen.
import { size, type Amounts, type Calls } from "./calls";
import { TOP } from "./tree";

export interface Frame {
    /** A row of this frame's function; TOP for the frame that spans all the others. */
    row: number;
    amounts: Amounts;
    children(): Frame[];
}

function makeFrame(row: number, amounts: Amounts, findChildren: () => Frame[]): Frame {
    let children: Frame[] | undefined;
    return { row, amounts, children: () => (children ??= findChildren()) };
}

/** Callers above their callees, each frame a row of the table. */
export function topDownFrames(calls: Calls): Frame {
    const frameOf = (row: number): Frame =>
        makeFrame(row, calls.sum(row === TOP ? calls.tree.children(TOP) : [row]), () =>
            calls.tree.children(row).map(frameOf),
        );
    return frameOf(TOP);
}

/** The functions that were running at the top, and below each one its callers. */
export function invertedFrames(calls: Calls): Frame {
    const selves = calls.selves();

    // A stack is known by its last row, and `reached` is how far up each one has been followed.
    const framesOf = (stacks: number[], reached: number[]): Frame[] => {
        const groups = new Map<number, { row: number; stacks: number[]; callers: number[] }>();
        reached.forEach((row, index) => {
            if (row === TOP) return;
            let group = groups.get(calls.functions[row]!);
            if (!group) groups.set(calls.functions[row]!, (group = { row, stacks: [], callers: [] }));
            group.stacks.push(stacks[index]!);
            group.callers.push(calls.tree.parents[row]!);
        });
        return [...groups.values()]
            .map((group) =>
                makeFrame(group.row, calls.sum(group.stacks, selves), () =>
                    framesOf(group.stacks, group.callers),
                ),
            )
            .sort((a, b) => size(b.amounts) - size(a.amounts));
    };

    const stacks: number[] = [];
    for (let row = 0; row < calls.table.rowCount; row++)
        if (selves.some((self) => self[row])) stacks.push(row);
    return makeFrame(TOP, calls.sum(stacks, selves), () => framesOf(stacks, stacks));
}

/** A frame's place in the graph: the index of each frame on the way down among its siblings. */
export type Route = number[];

/** The frames from the top to the end of the route, as far as it can be followed. */
export function followRoute(top: Frame, route: Route): Frame[] {
    const frames = [top];
    for (const index of route) {
        const child = frames.at(-1)?.children()[index];
        if (!child) break;
        frames.push(child);
    }
    return frames;
}

/** The route to a row among the top-down frames. */
export function routeToRow({ tree }: Calls, row: number): Route {
    return tree.path(row).map((step) => tree.children(tree.parents[step]!).indexOf(step));
}
