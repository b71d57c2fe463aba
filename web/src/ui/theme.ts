// Light and dark. The style sheet owns the colours; canvases get theirs from it.
import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { clamp } from "./viewport";

export interface Palette {
    font: string;
    text: string;
    muted: string;
    line: string;
    surface: string;
    /** For what belongs to no category, or has not changed. */
    neutral: string;
    accent: string;
    /** The ends of the scale of change. */
    less: string;
    more: string;
    /** Strong, for lines and marks. */
    categories: string[];
    /** The same hues, as grounds for text. */
    fills: string[];
}

export const CATEGORY_COUNT = 6;

function applyTheme(dark: boolean): Palette {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    const style = getComputedStyle(document.documentElement);
    const read = (name: string) => style.getPropertyValue(`--${name}`).trim();
    const surface = read("surface");
    const categories = Array.from({ length: CATEGORY_COUNT }, (_, index) => read(`category-${index}`));
    return {
        font: `12px ${read("sans")}`,
        text: read("text"),
        muted: read("muted"),
        line: read("line"),
        surface,
        neutral: read("neutral"),
        accent: read("accent"),
        less: read("less-fill"),
        more: read("more-fill"),
        categories,
        fills: categories.map((colour) => mix(surface, colour, 0.52)),
    };
}

/** Follows the system until the reader switches. */
export function useTheme(): { dark: boolean; palette: Palette; toggle: () => void } {
    const system = useMemo(() => matchMedia("(prefers-color-scheme: dark)"), []);
    const [dark, setDark] = useState(system.matches);
    useEffect(() => {
        const follow = () => setDark(system.matches);
        system.addEventListener("change", follow);
        return () => system.removeEventListener("change", follow);
    }, [system]);
    return { dark, palette: useMemo(() => applyTheme(dark), [dark]), toggle: () => setDark(!dark) };
}

export const PaletteContext = createContext<Palette | undefined>(undefined);

export function usePalette(): Palette {
    return useContext(PaletteContext)!;
}

/** Colours are "#rrggbb", or "#rgb" as the minifier may write them. */
export function mix(from: string, to: string, share: number): string {
    const channel = (colour: string, index: number) =>
        parseInt(
            colour.length === 4
                ? colour.charAt(1 + index).repeat(2)
                : colour.slice(1 + 2 * index, 3 + 2 * index),
            16,
        );
    const mixed = [0, 1, 2].map((index) =>
        Math.round(channel(from, index) * (1 - share) + channel(to, index) * share),
    );
    return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

/** One hue that only gains strength, which reads the same with any colour vision. */
export function heat(palette: Palette, share: number): string {
    return mix(palette.surface, palette.accent, 0.08 + 0.92 * clamp(share, 0, 1));
}

/** For what is missing, where any plain colour would pass for a value. */
export function hatching(palette: Palette): CanvasPattern {
    const size = 6;
    const tile = Object.assign(document.createElement("canvas"), { width: size, height: size });
    const context = tile.getContext("2d")!;
    context.fillStyle = palette.muted;
    for (let step = 0; step < size; step++) context.fillRect(step, size - 1 - step, 1, 1);
    return context.createPattern(tile, "repeat")!;
}
