// The form of a new task, and the order that it comes to.
import type { Analysis, Options, Order } from "./api";
import { givenValues } from "./OptionFields";

/** A process and a cgroup go by the names of their options. */
export type Target = "command" | "pid" | "cgroup" | "system";
export type When = "now" | "later" | "repeatedly";

export interface Draft {
    analysis: string;
    name: string;
    project: string;
    target: Target;
    command: string;
    directory: string;
    values: Options;
    /** With none, it is the server's own machine. */
    nodes: string[];
    when: When;
    start: string;
    minutes: string;
    runs: string;
}

export const TARGET_OPTIONS = ["pid", "cgroup", "all-cpus"];

function quoted(word: string): string {
    return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function draftOf(order: Order): Draft {
    const {
        analysis,
        name = "",
        project = "",
        options = {},
        command = "",
        directory = "",
        nodes = [],
    } = order;
    return {
        ...{ analysis, name, project, directory, nodes, values: options },
        target: options.pid ? "pid" : options.cgroup ? "cgroup" : command ? "command" : "system",
        command: typeof command === "string" ? command : command.map(quoted).join(" "),
        ...{ when: "now", start: "", minutes: "60", runs: "" },
    };
}

/** An option of the same name may mean something else to another analysis, or count in another unit. */
export function withAnalysis(draft: Draft, analysis: string): Draft {
    const kept = Object.entries(draft.values).filter(([option]) =>
        [...TARGET_OPTIONS, "cpu", "duration"].includes(option),
    );
    return { ...draft, analysis, values: Object.fromEntries(kept) };
}

export function orderOf(draft: Draft, analysis: Analysis): Order {
    const options = analysis.options.filter(
        ({ name }) => name === draft.target || !TARGET_OPTIONS.includes(name),
    );
    const launches = draft.target === "command";
    const repeats = draft.when === "repeatedly";
    return {
        analysis: analysis.name,
        name: draft.name.trim() || undefined,
        project: draft.project.trim() || undefined,
        options: givenValues(options, draft.values),
        command: (launches && draft.command.trim()) || undefined,
        directory: (launches && !draft.nodes.length && draft.directory.trim()) || undefined,
        nodes: draft.nodes.length ? draft.nodes : undefined,
        start_at: draft.when !== "now" && draft.start ? new Date(draft.start).getTime() / 1000 : undefined,
        every_s: repeats ? 60 * Number(draft.minutes) : undefined,
        runs: repeats && draft.runs ? Number(draft.runs) : undefined,
    };
}

/** What the user has yet to say. An order without it would quietly mean something else. */
export function gapIn(draft: Draft): string | undefined {
    const isGiven = String(draft.values[draft.target] ?? "").trim();
    if (draft.target === "command" && !draft.command.trim()) return "Type the command to run.";
    if (draft.target === "pid" && !isGiven) return "Pick a process.";
    if (draft.target === "cgroup" && !isGiven) return "Name the cgroup.";
    if (draft.when === "later" && !draft.start) return "Choose when to start.";
    if (draft.when === "repeatedly" && !(Number(draft.minutes) > 0))
        return "Give the minutes between starts as a number, such as 60 or 0.5.";
    return undefined;
}
