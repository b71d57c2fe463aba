// One task: how it is going, and its result.
import { useEffect, useState } from "preact/hooks";
import { formatNumber, formatTick } from "../model/format";
import { get, taskPath, type Task } from "./api";
import { useAnswer, useKnown, type Route } from "./hooks";
import { Badge, Link, Problem } from "./parts";
import { intervalsEnded, Narrowing, Result } from "./Result";
import { TaskActions } from "./TaskActions";
import { cautionsOf, NodeList, TaskInformation } from "./TaskInformation";

const PAUSE_MS = 500;

function Progress({ task, onLook }: { task: Task; onLook: () => void }) {
    const { elapsed_s = 0, duration_s } = task.progress ?? {};
    const seconds = (value: number) => formatTick(Math.round(value), "seconds");
    const text = !task.progress
        ? "Starting…"
        : elapsed_s < 0
          ? `Collection starts in ${seconds(-elapsed_s)}`
          : `${seconds(elapsed_s)}${duration_s ? ` of ${formatTick(duration_s, "seconds")}` : ""}, ${formatNumber(task.bytes, "bytes")} recorded`;
    return (
        <div class="progress">
            {duration_s ? <progress value={elapsed_s} max={duration_s} /> : <progress />}
            <output>{text}</output>
            {task.has_result && !task.progress?.interval_s && <button onClick={onLook}>Report so far</button>}
        </div>
    );
}

function NodeTabs({ task, route }: { task: Task; route: Route }) {
    return (
        <div class="tabs" role="group" aria-label="Nodes">
            <Link to={{ task: task.id }} isCurrent={!route.node && !route.summary}>
                Nodes
            </Link>
            {task.has_result && (
                <Link to={{ task: task.id, summary: "1" }} isCurrent={Boolean(route.summary)}>
                    Summary
                </Link>
            )}
            {route.node && (
                <Link to={route} isCurrent>
                    {route.node}
                </Link>
            )}
        </div>
    );
}

export function TaskPage({ id, route }: { id: string; route: Route }) {
    const { refreshTasks } = useKnown();
    const {
        value: task,
        error,
        refresh,
    } = useAnswer(
        id,
        () => get<Task>(taskPath(id)),
        (latest) => (!latest ? 4 * PAUSE_MS : ["running", "scheduled"].includes(latest.state) ? PAUSE_MS : 0),
    );
    const [looks, setLooks] = useState(0);
    useEffect(refreshTasks, [refreshTasks, task?.state]);
    if (!task)
        return (
            <main>
                <Problem error={error} />
            </main>
        );

    const isCollecting = task.state === "running" && !task.end_cause;
    const listsNodes = task.nodes.length > 0 && !route.node && !route.summary;
    const hasReport =
        task.has_result && !listsNodes && (!isCollecting || looks > 0 || intervalsEnded(task) > 0);
    return (
        <div class="task">
            <header>
                <div class="heading">
                    <h2>{task.name}</h2>
                    <Badge state={task.state} />
                    <span class="meaning" title={task.target ?? ""}>
                        {[task.analysis, task.target].filter(Boolean).join(" of ")}
                    </span>
                </div>
                <TaskActions task={task} node={route.node} onDone={refresh} />
                {hasReport && !route.summary && <Narrowing task={task} route={route} />}
                {isCollecting && <Progress task={task} onLook={() => setLooks(looks + 1)} />}
                {cautionsOf(task).map((caution) => (
                    <p class="caution">{caution}</p>
                ))}
                {task.nodes.length > 0 && <NodeTabs task={task} route={route} />}
            </header>
            {hasReport ? (
                <Result {...{ task, route, looks }} />
            ) : (
                <main>
                    {listsNodes && <NodeList task={task} />}
                    <TaskInformation task={task} />
                </main>
            )}
        </div>
    );
}
