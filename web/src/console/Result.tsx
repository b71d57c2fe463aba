// A task's report, asked for anew when it is narrowed, or when a running task has more to show.
import { useCallback, useState } from "preact/hooks";
import { Pages } from "../Pages";
import { FunctionReports } from "../pages/FunctionPage";
import { Icon } from "../ui/Icon";
import { getReport, taskPath, type Option, type Options, type Task } from "./api";
import { navigate, useAnswer, useKnown, type Route } from "./hooks";
import { givenValues, OptionFields } from "./OptionFields";
import { Dialog, Form, Problem } from "./parts";
import { TaskInformation } from "./TaskInformation";

/** What was measured reaches the disk within about this time. */
const FLUSH_S = 1.2;
/** The page of a function does better than the first, and `from` and `to` do for the others. */
const LEFT_OUT = ["function", "duration", "delay"];

function useReportOptions(task: Task): Option[] {
    const options = useKnown().analyses.find(({ name }) => name === task.analysis)?.report_options ?? [];
    return options.filter(({ name }) => !LEFT_OUT.includes(name));
}

function asQuery(options: Option[], values: Partial<Options>): Record<string, string> {
    const given = Object.entries(givenValues(options, values as Options));
    return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}

export function Narrowing({ task, route }: { task: Task; route: Route }) {
    const options = useReportOptions(task);
    const current = asQuery(options, route);
    const [values, setValues] = useState<Options>();
    const apply = (chosen: Options) => {
        setValues(undefined);
        navigate(
            { task: task.id, node: route.node, ...asQuery(options, chosen) },
            "pushState",
            location.hash,
        );
    };
    const said = Object.entries(current).map(([name, value]) =>
        value === "true" ? name : `${name} ${value}`,
    );
    return (
        <div class="buttons narrowing">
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
    const query = JSON.stringify({ node: route.node, ...asQuery(useReportOptions(task), route) });
    const ask = useCallback(
        async (name?: string) => ({
            query,
            report: await getReport(path, { ...(JSON.parse(query) as Route), function: name }),
        }),
        [path, query],
    );
    const askFunction = useCallback(async (name: string) => (await ask(name)).report, [ask]);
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
            <Pages key={query} report={value!.report} information={<TaskInformation task={task} />} />
        </FunctionReports.Provider>
    );
}
