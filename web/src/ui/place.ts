// Where the reader is. All of it is in the URL's hash, so a link or the back button leads to the same view.
import { createContext } from "preact";
import { useContext, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FunctionName } from "../model/functions";

export interface Place extends FunctionName {
    /** A sub-report's index, or "latest". */
    interval?: string;
    /** "information" or "function". With neither a page nor a table, it is the overview. */
    page?: string;
    table?: string;
    event?: string;
    row?: string;
    search?: string;
    /** The chosen values of key columns, as a query string. */
    only?: string;
    mpki?: string;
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

type HistoryMethod = "pushState" | "replaceState";

const RETRY_MS = 500;

function isInUrl(hash: string): boolean {
    return (hash || "#") === (location.hash || "#");
}

/** Browsers limit how often a page may do this, and a held key exceeds that. Some then throw. */
function tryToWrite(method: HistoryMethod, hash: string) {
    try {
        if (!isInUrl(hash)) history[method](null, "", hash);
    } catch (error) {
        if (!(error instanceof DOMException)) throw error;
    }
}

export function useHashNavigation(): Navigation {
    const [hash, setHash] = useState(location.hash);
    const latest = useRef(hash);
    useLayoutEffect(() => {
        const follow = () => setHash((latest.current = location.hash));
        addEventListener("popstate", follow);
        return () => removeEventListener("popstate", follow);
    }, []);
    useLayoutEffect(() => {
        if (isInUrl(hash)) return undefined;
        const retries = setInterval(() => tryToWrite("replaceState", hash), RETRY_MS);
        return () => clearInterval(retries);
    }, [hash]);

    return useMemo(() => {
        const place = placeOf(hash);
        const change = (method: HistoryMethod) => (parts: Place) => {
            latest.current = hashOf({ ...placeOf(latest.current), ...parts });
            tryToWrite(method, latest.current);
            setHash(latest.current);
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

/** Within these limits, the ticks of an axis are distinct numbers. */
const LEAST_SPAN_S = 1e-6;
const LATEST_S = 1e8;

/** The stretch of time that a chart is zoomed to. */
export function spanOf(zoom: string | undefined): Span | undefined {
    const [from = NaN, to = NaN] = zoom?.split("_").map(Number) ?? [];
    if (!(from <= to && Math.max(-from, to) < LATEST_S)) return undefined;
    return [from, Math.max(to, from + LEAST_SPAN_S)];
}

export function zoomOf(span: Span): string {
    return span.map((time) => Number(time.toFixed(9))).join("_");
}
