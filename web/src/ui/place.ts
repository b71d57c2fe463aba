// Where the reader is. All of it is in the URL's hash, so a link or the back button leads to the same view.
import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import type { FunctionName } from "../model/functions";

export interface Place extends FunctionName {
    interval?: string;
    /** "information" or "function". With neither a page nor a table, it is the overview. */
    page?: string;
    table?: string;
    event?: string;
    row?: string;
    search?: string;
    /** A column's id, after a minus sign if the order is descending. */
    sort?: string;
    details?: string;
    as?: string;
    measure?: string;
    inverted?: string;
    zoom?: string;
    /** The chosen row of a function's code, as "ROW:TABLE". */
    code?: string;
}

interface Navigation {
    place: Place;
    /** A link to another page of the same interval. */
    href: (place: Place) => string;
    /** Makes a change that the back button undoes. */
    go: (change: Place) => void;
    /** Makes a change that is too small for the history. */
    adjust: (change: Place) => void;
}

export function hashOf(place: Place): string {
    const entries = Object.entries(place).filter(
        (entry): entry is [string, string] => entry[1] !== undefined,
    );
    return `#${new URLSearchParams(entries).toString()}`;
}

function placeOf(hash: string): Place {
    return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

export function useHashNavigation(): Navigation {
    const [hash, setHash] = useState(location.hash);
    useEffect(() => {
        const follow = () => setHash(location.hash);
        follow();
        addEventListener("hashchange", follow);
        return () => removeEventListener("hashchange", follow);
    }, []);

    return useMemo(() => {
        const place = placeOf(hash);
        const change = (method: "pushState" | "replaceState") => (parts: Place) => {
            const next = hashOf({ ...placeOf(location.hash), ...parts });
            if (next !== (location.hash || "#")) history[method](null, "", next);
            setHash(location.hash);
        };
        const href = (to: Place) => hashOf({ interval: place.interval, ...to });
        return { place, href, go: change("pushState"), adjust: change("replaceState") };
    }, [hash]);
}

export const NavigationContext = createContext<Navigation | undefined>(undefined);

export function useNavigation(): Navigation {
    return useContext(NavigationContext)!;
}

export function rowOf(place: Place): number | undefined {
    return place.row === undefined ? undefined : Number(place.row);
}

export function functionPlace(name: FunctionName, event: string): Place {
    return { page: "function", ...name, event: event || undefined };
}

export type Span = [from: number, to: number];

/** The stretch of time that a chart is zoomed to. */
export function spanOf(zoom: string | undefined): Span | undefined {
    const [from = NaN, to = NaN] = zoom?.split("_").map(Number) ?? [];
    return from < to && Number.isFinite(to - from) ? [from, to] : undefined;
}

export function zoomOf(span: Span): string {
    return span.map((time) => Number(time.toFixed(9))).join("_");
}
