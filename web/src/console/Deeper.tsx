// The command with which a report goes deeper, as a link.
import type { Task } from "./api";
import type { Route } from "./hooks";
import { Link } from "./parts";

export function Deeper({ command, task, route }: { command: string; task: Task; route: Route }) {
    const held = /^sonde report .* --task (\S+)$/.exec(command)?.[1];
    if (held)
        return (
            <Link to={{ task: task.id, node: route.node, analysis: held }}>
                Read this recording as {held}
            </Link>
        );
    // Without an order the target is known only to the recording, whose command line is never run.
    if (!task.order) return <code>{command}</code>;
    const [, analysis, flag] = /^sonde (\S+)(?: --(\S+))?/.exec(command) ?? [];
    return <Link to={{ page: "new", task: task.id, analysis, flag }}>Measure the same with {analysis}…</Link>;
}
