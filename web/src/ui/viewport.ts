import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** The part of a scrolling element that is on the screen. */
export interface Viewport {
    ref: RefObject<HTMLDivElement>;
    width: number;
    height: number;
    scrollTop: number;
}

/** The caller must always render the element, and give it `ref`. */
export function useViewport(): Viewport {
    const ref = useRef<HTMLDivElement>(null);
    const [viewport, setViewport] = useState({ ref, width: 0, height: 0, scrollTop: 0 });
    useLayoutEffect(() => {
        const element = ref.current!;
        const measure = () =>
            setViewport({
                ref,
                width: element.clientWidth,
                height: element.clientHeight,
                scrollTop: element.scrollTop,
            });
        const observer = new ResizeObserver(measure);
        observer.observe(element);
        element.addEventListener("scroll", measure, { passive: true });
        measure();
        return () => observer.disconnect();
    }, []);
    return viewport;
}

/** The offset at which a window of `size`, now at `offset`, shows a stretch: a near one by the least move. */
export function offsetToShow(offset: number, size: number, start: number, length: number): number {
    const least = Math.min(start, Math.max(offset, start + length - size));
    return Math.abs(least - offset) <= 2 * length ? least : start - size / 3;
}

export function clamp(value: number, least: number, most: number): number {
    return Math.max(least, Math.min(most, value));
}
