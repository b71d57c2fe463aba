// What can be done with a task.
import { useState } from "preact/hooks";
import { call, download, taskPath, withQuery, type Task } from "./api";
import { navigate, useAction, useKnown } from "./hooks";
import { Dialog, Form, Link, NameFields, Problem } from "./parts";

interface Props {
    task: Task;
    node?: string;
    onDone: () => void;
}

function Rename({ task, onDone }: Props) {
    const [naming, setNaming] = useState({ name: task.name, project: task.project ?? "" });
    const { run, error } = useAction();
    const submit = () =>
        run(async () => {
            const names = { name: naming.name.trim(), project: naming.project.trim() };
            navigate({ task: (await call<Task>("PATCH", taskPath(task.id), names)).id }, "replaceState");
            onDone();
        });
    return (
        <Form onSubmit={submit}>
            <NameFields naming={naming} onChange={setNaming} />
            <Problem error={error} />
            <button class="primary">Rename</button>
        </Form>
    );
}

function Confirm(props: { text: string; verb: string; action: () => Promise<unknown>; onDone: () => void }) {
    const { run, error, isBusy } = useAction();
    return (
        <Form onSubmit={() => run(() => props.action().then(props.onDone))}>
            <p>{props.text}</p>
            <Problem error={error} />
            <button class="danger" disabled={isBusy}>
                {props.verb}
            </button>
        </Form>
    );
}

function Downloads({ task, node, onDone }: Props) {
    const { run, error, isBusy } = useAction();
    const name = node ? `${task.name}-${node}` : task.name;
    const choices = [
        ["Package", "The whole recording, for any Sonde to open.", "/package", ".tar", {}],
        [
            "Redacted package",
            "Without source, machine code, arguments and host names.",
            "/package",
            "-redacted.tar",
            { redact: "true" },
        ],
        ["HTML", "The report as one page that needs no server.", "/report", ".html", { format: "html" }],
        ["JSON", "Every row, for scripts.", "/report", ".json", { format: "json" }],
        ["CSV", "Every row, for spreadsheets.", "/report", ".csv", { format: "csv" }],
    ] as const;
    return (
        <div class="downloads">
            {choices.map(([title, meaning, path, suffix, query]) => [
                <button
                    disabled={isBusy}
                    onClick={() =>
                        run(() =>
                            download(
                                withQuery(taskPath(task.id, path), { node, ...query }),
                                name + suffix,
                            ).then(onDone),
                        )
                    }
                >
                    {title}
                </button>,
                <span class="meaning">{meaning}</span>,
            ])}
            <Problem error={error} />
        </div>
    );
}

export function TaskActions({ task, node, onDone }: Props) {
    const { refreshTasks } = useKnown();
    const [open, setOpen] = useState<"Rename" | "Delete" | "Download" | "Cancel">();
    const { run, error, isBusy } = useAction();
    const done = () => {
        setOpen(undefined);
        refreshTasks();
        onDone();
    };
    const post = (verb: string) => call<Task>("POST", taskPath(task.id, `/${verb}`));
    const again = () =>
        post("again")
            .then(({ id }) => navigate({ task: id }))
            .then(refreshTasks);
    const remove = () => call("DELETE", taskPath(task.id)).then(() => navigate({}, "replaceState"));
    const opener = (name: typeof open) => <button onClick={() => setOpen(name)}>{name}</button>;
    const isRunning = task.state === "running";
    const isScheduled = task.state === "scheduled";
    return (
        <div class="buttons">
            {task.can_stop && (
                <button
                    class="primary"
                    title="As Ctrl-C: what was recorded is kept"
                    disabled={isBusy}
                    onClick={() => run(() => post("stop").then(done))}
                >
                    Stop
                </button>
            )}
            {(task.can_stop || isScheduled) && opener("Cancel")}
            {task.order && !isRunning && (
                <button disabled={isBusy} onClick={() => run(again)}>
                    {isScheduled ? "Run now" : "Run again"}
                </button>
            )}
            {task.order && (
                <Link class="button" to={{ page: "new", task: task.id }}>
                    Change and run
                </Link>
            )}
            {task.has_result && !isRunning && (node !== undefined || !task.nodes.length) && (
                <Link class="button" to={{ page: "compare", after: task.id, after_node: node }}>
                    Compare with…
                </Link>
            )}
            {task.has_result && opener("Download")}
            {!isRunning && [opener("Rename"), opener("Delete")]}
            <Problem error={error} />
            {open && (
                <Dialog title={`${open} ${task.name}`} onClose={() => setOpen(undefined)}>
                    {open === "Rename" && <Rename task={task} onDone={done} />}
                    {open === "Download" && <Downloads task={task} node={node} onDone={done} />}
                    {open === "Delete" && (
                        <Confirm
                            text={`This removes the folder ${task.folder} and all that is in it, for good.`}
                            verb="Delete for good"
                            action={remove}
                            onDone={done}
                        />
                    )}
                    {open === "Cancel" && (
                        <Confirm
                            text={
                                isScheduled
                                    ? "It will not start, and nor will any later run."
                                    : "This ends the task and its command, and discards what was recorded. To keep that, stop it instead."
                            }
                            verb="Cancel the task"
                            action={() => post("cancel")}
                            onDone={done}
                        />
                    )}
                </Dialog>
            )}
        </div>
    );
}
