// A task's report, asked for anew when it is narrowed, or when a running task has more to show.
import { useCallback, useState } from "preact/hooks";
import { Pages } from "../Pages";
import { FunctionReports } from "../pages/FunctionPage";
import { NextStep } from "../pages/Overview";
import { Icon } from "../ui/Icon";
import { getReport, taskPath, type Option, type Options, type Task } from "./api";
import { Deeper } from "./Deeper";
import { navigate, useAnswer, useKnown, type Route } from "./hooks";
import { givenValues, OptionFields } from "./OptionFields";
import { Dialog, Form, Problem } from "./parts";
import { TaskInformation } from "./TaskInformation";

/** What was measured reaches the disk within about this time. */
const FLUSH_S = 1.2;
/** A function has a page of its own, and `from` and `to` choose the time. */
const LEFT_OUT = ["function", "duration", "delay"];

const RANK: Option = {
    name: "part",
    type: "text",
    help: "Report this rank of the job by itself",
    in_ms: false,
};

function useReportOptions(task: Task, route: Route): Option[] {
    const analysis = useKnown().analyses.find(({ name }) => name === (route.analysis ?? task.analysis));
    const options = analysis?.report_options.filter(({ name }) => !LEFT_OUT.includes(name)) ?? [];
    return task.is_job && !options.some(({ name }) => name === "rank") ? [RANK, ...options] : options;
}

function asQuery(options: Option[], values: Partial<Options>): Record<string, string> {
    const given = Object.entries(givenValues(options, values as Options));
    return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}

export function Narrowing({ task, route }: { task: Task; route: Route }) {
    const options = useReportOptions(task, route);
    const current = asQuery(options, route);
    const [values, setValues] = useState<Options>();
    const apply = (chosen: Options) => {
        setValues(undefined);
        navigate(
            { task: task.id, node: route.node, analysis: route.analysis, ...asQuery(options, chosen) },
            "pushState",
            location.hash,
        );
    };
    const said = Object.entries(current).map(([name, value]) =>
        value === "true" ? name : `${name} ${value}`,
    );
    return (
        <div class="buttons narrowing">
            {route.analysis && (
                <button
                    onClick={() => navigate({ task: task.id, node: route.node })}
                    title={`Back to ${task.analysis ?? ""}`}
                >
                    as {route.analysis} ✕
                </button>
            )}
            {said.length > 0 && (
                <button onClick={() => apply({})} title="Show all of it">
                    {said.join(", ")} ✕
                </button>
            )}
            <button onClick={() => setValues(current)}>
                <Icon name="filter" /> Filter
            </button>
            {values && (
                <Dialog title="Report a part of the recording" onClose={() => setValues(undefined)}>
                    <Form onSubmit={() => apply(values)}>
                        <OptionFields options={options} values={values} onChange={setValues} />
                        <button class="primary">Apply</button>
                    </Form>
                </Dialog>
            )}
        </div>
    );
}

export function intervalsEnded({ progress }: Task): number {
    return progress?.interval_s
        ? Math.max(0, Math.floor((progress.elapsed_s - FLUSH_S) / progress.interval_s))
        : 0;
}

export function Result({ task, route, looks }: { task: Task; route: Route; looks: number }) {
    const path = taskPath(task.id, "/report");
    const query = JSON.stringify({
        node: route.node,
        analysis: route.analysis,
        ...asQuery(useReportOptions(task, route), route),
    });
    const ask = async () => ({ query, report: await getReport(path, JSON.parse(query) as Route) });
    // Only hotspot reports one function, and a run holds it.
    const analysis = task.analysis === "run" ? "hotspot" : undefined;
    const askFunction = useCallback(
        (name: string) => getReport(path, { analysis, ...(JSON.parse(query) as Route), function: name }),
        [path, query, analysis],
    );
    const moment = task.progress ? [intervalsEnded(task), looks] : task.state;
    const { value, error } = useAnswer(JSON.stringify([query, moment]), ask);
    if (error ?? value?.query !== query)
        return (
            <main>
                {error ? <Problem error={error} /> : <p class="meaning">Making the report…</p>}
                {error && <TaskInformation task={task} />}
            </main>
        );
    return (
        <FunctionReports.Provider value={askFunction}>
            <NextStep.Provider value={(command) => <Deeper {...{ command, task, route }} />}>
                <Pages key={query} report={value.report} information={<TaskInformation task={task} />} />
            </NextStep.Provider>
        </FunctionReports.Provider>
    );
}
