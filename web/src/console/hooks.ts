// Asking the server, and where the user is.
import { createContext } from "preact";
import { useCallback, useContext, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { withQuery, type Analysis, type Server, type Summary } from "./api";

export interface Answer<Value> {
    /** The latest, which may be to an earlier question. */
    value?: Value;
    error?: Error;
    isCurrent: boolean;
    refresh: () => void;
}

/**
 * Asks whenever `question` changes, one at a time and skipping those that are outdated by then. Without a
 * question it asks nothing. `pauseMs` gives the time until it asks again, if it is to.
 */
export function useAnswer<Value>(
    question: string | undefined,
    ask: () => Promise<Value>,
    pauseMs?: (value: Value | undefined) => number,
): Answer<Value> {
    const [answer, setAnswer] = useState<{ question?: string; value?: Value; error?: Error }>({});
    const [round, setRound] = useState(0);
    const latest = useRef({ ask, pauseMs, turn: Promise.resolve() }).current;
    Object.assign(latest, { ask, pauseMs });
    const refresh = useCallback(() => setRound((count) => count + 1), []);

    useEffect(() => {
        let isWanted = question !== undefined;
        let timer = 0;
        const settle = (outcome: { value?: Value; error?: Error }) => {
            setAnswer(({ value }) => ({ question, value, ...outcome }));
            const pause = isWanted && latest.pauseMs?.(outcome.value);
            // A hidden page gets no frames, and so leaves the machine that is being measured alone.
            if (pause) timer = setTimeout(() => requestAnimationFrame(refresh), pause);
        };
        latest.turn = latest.turn.then(async () => {
            if (isWanted)
                await latest.ask().then(
                    (value) => settle({ value }),
                    (error: unknown) => settle({ error: error as Error }),
                );
        });
        return () => {
            isWanted = false;
            clearTimeout(timer);
        };
    }, [question, round, latest, refresh]);

    const isCurrent = answer.question === question;
    return { value: answer.value, error: isCurrent ? answer.error : undefined, isCurrent, refresh };
}

/** Something that the user has asked to be done. */
export function useAction(): {
    run: (action: () => Promise<unknown>) => void;
    isBusy: boolean;
    error?: Error;
} {
    const [state, setState] = useState<{ isBusy: boolean; error?: Error }>({ isBusy: false });
    const run = (action: () => Promise<unknown>) => {
        setState({ isBusy: true });
        action().then(
            () => setState({ isBusy: false }),
            (error: unknown) => setState({ isBusy: false, error: error as Error }),
        );
    };
    return { run, ...state };
}

/** It is in the URL's query, and leaves the hash to the report. All else in it narrows that report. */
export interface Route extends Partial<Record<string, string>> {
    page?: "new" | "import" | "compare";
    /** On the page "new", the one to start from. */
    task?: string;
    node?: string;
    /** In place of the task's own. On the page "new", it may come with a `flag` to turn on. */
    analysis?: string;
}

export function hrefOf(route: Route): string {
    return withQuery(location.pathname, route);
}

export function navigate(route: Route, method: "pushState" | "replaceState" = "pushState", hash = "") {
    history[method](null, "", hrefOf(route) + hash);
    dispatchEvent(new PopStateEvent("popstate"));
}

export function useRoute(): Route {
    const [search, setSearch] = useState(location.search);
    useLayoutEffect(() => {
        const follow = () => setSearch(location.search);
        addEventListener("popstate", follow);
        return () => removeEventListener("popstate", follow);
    }, []);
    return Object.fromEntries(new URLSearchParams(search));
}

/** What every page knows. */
export interface Known {
    server: Server;
    analyses: Analysis[];
    /** The latest first. */
    tasks: Summary[];
    refreshTasks: () => void;
}

export const KnownContext = createContext<Known | undefined>(undefined);

export function useKnown(): Known {
    return useContext(KnownContext)!;
}
