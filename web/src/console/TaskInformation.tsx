// What was asked of a task, and what became of it.
import { formatNumber, formatTick, sentence } from "../model/format";
import type { Node, Task } from "./api";
import { Badge, CommandLine, formatTime, Link, Problem } from "./parts";

const CUT_SHORT = "Sonde was killed or lost its connection. What it had recorded is kept.";
const PARTIAL_ENDS: Partial<Record<string, string>> = {
    "size limit": "Collection ended early, at the size limit.",
    "disk full": "Collection ended early, as the disk was full.",
    "low disk": "Collection ended early, as free disk fell to the server's --min-free.",
};

/** What a reader of the result must not miss. */
export function cautionsOf(task: Task): string[] {
    const lacking = task.nodes.filter(({ state }) => state === "failed" || state === "cut short");
    return [
        task.state === "cut short" && CUT_SHORT,
        PARTIAL_ENDS[task.end_cause ?? ""],
        task.state === "running" &&
            task.end_cause &&
            `Collection has ended (${task.end_cause}), and the command still runs.`,
        task.exit_status &&
            task.end_cause !== "stopped" &&
            `The command failed, with exit status ${task.exit_status}. "Task information" has its output.`,
        task.has_result &&
            lacking.length &&
            `Missing or only partly collected: ${lacking.map(({ name }) => name).join(", ")}.`,
    ].filter((caution) => typeof caution === "string");
}

function outcomeOf(node: Node): string {
    if (node.failure) return sentence(node.failure);
    if (node.state === "cut short") return CUT_SHORT;
    return node.end_cause ? `Ended: ${node.end_cause}` : "";
}

export function NodeList({ task }: { task: Task }) {
    return (
        <section>
            <h2>Nodes</h2>
            <dl class="figures node-list">
                {task.nodes.map((node) => (
                    <div key={node.name}>
                        <dt>
                            {node.has_result ? (
                                <Link to={{ task: task.id, node: node.name }}>{node.name}</Link>
                            ) : (
                                node.name
                            )}
                        </dt>
                        <dd>
                            <Badge state={node.state} />
                        </dd>
                        <dd>{outcomeOf(node)}</dd>
                    </div>
                ))}
            </dl>
        </section>
    );
}

export function TaskInformation({ task }: { task: Task }) {
    const { order } = task;
    const runs = order?.runs ? `${order.runs} runs from this one` : "until it is cancelled";
    const rows = [
        ["State", <Badge state={task.state} />],
        ["Why collection ended", task.end_cause],
        [task.state === "scheduled" ? "Starts" : "Time", formatTime(task.time)],
        ["Repeats", order?.every_s && `every ${formatTick(order.every_s, "seconds")}, ${runs}`],
        ["Command line", task.command_line && <CommandLine text={task.command_line} />],
        ["Folder", <code>{task.folder}</code>],
        ["Size", task.has_result && formatNumber(task.bytes, "bytes")],
    ] as const;
    return (
        <>
            <section>
                <h2>This task</h2>
                <Problem error={task.failure && `It failed: ${task.failure}`} />
                <dl class="figures">
                    {rows.map(([title, value]) =>
                        value ? (
                            <div>
                                <dt>{title}</dt>
                                <dd class="value">{value}</dd>
                            </div>
                        ) : null,
                    )}
                </dl>
            </section>
            {task.output && (
                <section>
                    <h2>The end of its output</h2>
                    <div class="output">
                        <pre>{task.output}</pre>
                    </div>
                </section>
            )}
        </>
    );
}
