// The tasks, by project.
import { useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import type { Summary } from "./api";
import { useKnown, type Route } from "./hooks";
import { Badge, formatTime, Link } from "./parts";

const FIRST_ROWS = 50;

function Project({ title, tasks, route }: { title: string; tasks: Summary[]; route: Route }) {
    const [limit, setLimit] = useState(FIRST_ROWS);
    return (
        <details open>
            <summary>
                <span>{title}</span> <small>{tasks.length}</small>
            </summary>
            {tasks.slice(0, limit).map((task) => (
                <Link key={task.id} to={{ task: task.id }} isCurrent={!route.page && route.task === task.id}>
                    <b title={task.name}>{task.name}</b>
                    {task.state !== "finished" && <Badge state={task.state} />}
                    <small>
                        {[formatTime(task.time, true), task.analysis, task.target]
                            .filter(Boolean)
                            .join(" · ")}
                    </small>
                </Link>
            ))}
            {tasks.length > limit && <button onClick={() => setLimit(4 * limit)}>Show older ones</button>}
        </details>
    );
}

export function Sidebar({ route }: { route: Route }) {
    const { tasks } = useKnown();
    const [search, setSearch] = useState("");
    const projects = new Map<string | null, Summary[]>();
    for (const task of tasks) {
        const words = [task.id, task.analysis, task.target, task.state].join(" ").toLowerCase();
        if (!words.includes(search.toLowerCase())) continue;
        if (!projects.has(task.project)) projects.set(task.project, []);
        projects.get(task.project)!.push(task);
    }
    return (
        <aside aria-label="Tasks">
            <Link to={{ page: "new" }} class="button primary">
                <Icon name="add" /> New task
            </Link>
            <div class="buttons">
                <Link to={{ page: "compare" }} class="button">
                    <Icon name="compare" /> Compare
                </Link>
                <Link to={{ page: "import" }} class="button">
                    <Icon name="import" /> Import
                </Link>
            </div>
            {tasks.length > 0 && (
                <form onSubmit={(event) => event.preventDefault()}>
                    <input
                        type="text"
                        aria-label="Find a task"
                        placeholder="Find a task"
                        value={search}
                        onInput={(event) => setSearch(event.currentTarget.value)}
                    />
                </form>
            )}
            <div class="projects">
                {[...projects].map(([project, members]) => (
                    <Project
                        key={project ?? "/"}
                        title={project ?? "No project"}
                        tasks={members}
                        route={route}
                    />
                ))}
                {!projects.size && (
                    <p class="meaning">{search ? "No task matches." : "Tasks will be listed here."}</p>
                )}
            </div>
        </aside>
    );
}
