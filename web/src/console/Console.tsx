// The side bar, and the page that the URL names.
import { useMemo, useState } from "preact/hooks";
import { Frame } from "../Frame";
import { get, Refusal, setToken, type Analysis, type Server, type Summary } from "./api";
import { Compare } from "./Compare";
import { KnownContext, useAnswer, useKnown, useRoute, type Route } from "./hooks";
import { Import } from "./Import";
import { NewTask } from "./NewTask";
import { Form, Link, Problem, TextField } from "./parts";
import { Sidebar } from "./Sidebar";
import { TaskPage } from "./TaskPage";

const LIST_PAUSE_MS = 2000;

function Welcome() {
    const { server, tasks } = useKnown();
    return (
        <main class="welcome">
            <h2>{tasks.length ? "Pick a task on the left, or make a new one" : "There are no tasks yet"}</h2>
            <p>
                A task measures a program or a whole machine, here or on other nodes, and says where the time
                goes and what to change.
            </p>
            <p class="buttons">
                <Link to={{ page: "new" }} class="button primary">
                    Make a task
                </Link>
                <Link to={{ page: "import" }} class="button">
                    Import a package or a perf.data
                </Link>
            </p>
            <p class="meaning">
                Each task is a folder in <code>{server.data}</code>. What the command line records there shows
                here too.
            </p>
        </main>
    );
}

function Locked() {
    const [token, setTyped] = useState("");
    const unlock = () => {
        setToken(token.trim().replace(/.*token=/, ""));
        location.reload();
    };
    return (
        <main class="welcome locked">
            <h2>This page needs the server's token</h2>
            <p>
                Open the URL that <code>sonde serve</code> printed, or paste what is in its{" "}
                <code>--token-file</code>. The token is new at each start.
            </p>
            <Form onSubmit={unlock}>
                <TextField label="Token" value={token} onChange={setTyped} isCode />
                <button class="primary">Open</button>
            </Form>
        </main>
    );
}

function Page({ route }: { route: Route }) {
    if (route.page === "new") return <NewTask key={route.task} route={route} />;
    if (route.page === "import") return <Import />;
    if (route.page === "compare") return <Compare route={route} />;
    return route.task ? <TaskPage key={route.task} id={route.task} route={route} /> : <Welcome />;
}

export function Console() {
    const route = useRoute();
    const basics = useAnswer(
        "",
        () => Promise.all([get<Server>("server"), get<{ analyses: Analysis[] }>("analyses")]),
        (value) => (value ? 0 : LIST_PAUSE_MS),
    );
    const list = useAnswer(
        "",
        () => get<{ tasks: Summary[] }>("tasks"),
        () => LIST_PAUSE_MS,
    );
    const known = useMemo(() => {
        if (!basics.value || !list.value) return undefined;
        const [server, { analyses }] = basics.value;
        const tasks = list.value.tasks.sort((one, other) => other.time - one.time);
        return { server, analyses, tasks, refreshTasks: list.refresh };
    }, [basics.value, list.value, list.refresh]);

    const isLocked = list.error instanceof Refusal && list.error.status === 401;
    return (
        <Frame title={known ? `${known.server.user}@${known.server.host}: ${known.server.data}` : ""}>
            {isLocked ? (
                <Locked />
            ) : (
                <div class="console">
                    {known && (
                        <KnownContext.Provider value={known}>
                            <Sidebar route={route} />
                            <Page route={route} />
                        </KnownContext.Provider>
                    )}
                    <div class="toast">
                        <Problem
                            error={list.error && `${list.error.message} Running tasks go on without it.`}
                        />
                    </div>
                </div>
            )}
        </Frame>
    );
}
