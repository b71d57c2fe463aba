// What a new task is to watch.
import { useState } from "preact/hooks";
import { formatNumber } from "../model/format";
import { Switch } from "../ui/controls";
import { getRows, withQuery, type Analysis } from "./api";
import type { Draft, Target } from "./draft";
import { useAnswer, useKnown } from "./hooks";
import { Problem, TextField } from "./parts";

const TARGETS: [Target, string][] = [
    ["command", "A command"],
    ["pid", "A running process"],
    ["cgroup", "A cgroup"],
    ["system", "The whole system"],
];
const MOST_PROCESSES = 200;

interface Process {
    pid: number | null;
    command: string | null;
    cpu_share: number | null;
    peak_resident_bytes: number | null;
}

function Processes({
    node,
    chosen,
    onChange,
}: {
    node?: string;
    chosen: string;
    onChange: (pids: string) => void;
}) {
    const path = withQuery("processes", { node });
    const { value, error, isCurrent, refresh } = useAnswer(path, () => getRows<Process>(path, "processes"));
    const [search, setSearch] = useState("");
    const pids = chosen
        .split(",")
        .map((pid) => pid.trim())
        .filter(Boolean);
    const toggle = (pid: string) =>
        onChange((pids.includes(pid) ? pids.filter((other) => other !== pid) : [...pids, pid]).join(","));
    // The rows with no size are of kernel threads, and of processes that have ended.
    const rows = (isCurrent && !error ? (value ?? []) : []).filter(
        (row) =>
            row.peak_resident_bytes &&
            `${row.pid} ${row.command}`.toLowerCase().includes(search.toLowerCase()),
    );
    return (
        <>
            <div class="fields">
                <TextField
                    label={`Find a process on ${node ?? "this machine"}`}
                    value={search}
                    onChange={setSearch}
                />
                <TextField
                    label="Process ids"
                    value={chosen}
                    onChange={onChange}
                    placeholder="tick them below"
                />
            </div>
            <div class="processes">
                {rows.slice(0, MOST_PROCESSES).map(({ pid, command, cpu_share, peak_resident_bytes }) => (
                    <label key={pid}>
                        <input
                            type="checkbox"
                            checked={pids.includes(String(pid))}
                            onChange={() => toggle(String(pid))}
                        />
                        <span class="number">{pid}</span>
                        <code>{command}</code>
                        <span class="number">
                            {cpu_share === null ? "" : `${formatNumber(cpu_share, "ratio")} CPU`}
                        </span>
                        <span class="number">{formatNumber(peak_resident_bytes!, "bytes")}</span>
                    </label>
                ))}
                {!rows.length && (
                    <p class="meaning">{isCurrent ? "No process matches." : "Looking at the processes…"}</p>
                )}
            </div>
            <Problem error={error} />
            <p>
                <button type="button" onClick={refresh}>
                    Look again
                </button>
            </p>
        </>
    );
}

export function targetsOf(analysis: Analysis): [Target, string][] {
    const takes = (option: string) => analysis.options.some(({ name }) => name === option);
    return TARGETS.filter(
        ([target]) => target === "command" || takes(target === "system" ? "all-cpus" : target),
    );
}

export function TargetFields(props: {
    draft: Draft;
    analysis: Analysis;
    change: (change: Partial<Draft>) => void;
}) {
    const { draft, change } = props;
    const { server } = useKnown();
    const targets = targetsOf(props.analysis);
    const value = String(draft.values[draft.target] ?? "");
    const setValue = (text: string) => change({ values: { ...draft.values, [draft.target]: text } });
    return (
        <>
            <Switch
                label="Target"
                options={targets.map(([, title]) => title)}
                chosen={targets.findIndex(([target]) => target === draft.target)}
                onChoose={(index) => change({ target: targets[index]![0] })}
            />
            {draft.target === "command" && (
                <div class="fields wide">
                    <TextField
                        label="Command"
                        help="It runs once, with no terminal. Its output is kept with the task."
                        placeholder="./app --its-option"
                        value={draft.command}
                        onChange={(command) => change({ command })}
                        isCode
                    />
                    {!draft.nodes.length && (
                        <TextField
                            label="In the folder"
                            placeholder={server.directory}
                            value={draft.directory}
                            onChange={(directory) => change({ directory })}
                            isCode
                        />
                    )}
                </div>
            )}
            {draft.target === "pid" && draft.nodes.length > 1 && (
                <p class="caution">
                    A process id means something else on each node. A cgroup's name does not.
                </p>
            )}
            {draft.target === "pid" && <Processes node={draft.nodes[0]} chosen={value} onChange={setValue} />}
            {draft.target === "cgroup" && (
                <TextField
                    label="Cgroup"
                    placeholder="system.slice/postgresql.service"
                    value={value}
                    onChange={setValue}
                    isCode
                />
            )}
            {draft.target !== "command" && !draft.values.duration && (
                <p class="meaning">With no duration, most analyses go on until you stop them.</p>
            )}
        </>
    );
}
