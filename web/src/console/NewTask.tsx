// The form of a new task. All that it knows of an analysis comes from the server.
import { useEffect, useState } from "preact/hooks";
import { Switch } from "../ui/controls";
import { call, get, taskPath, type Check, type Order, type Task } from "./api";
import { draftOf, gapIn, orderOf, TARGET_OPTIONS, withAnalysis, type Draft, type When } from "./draft";
import { navigate, useAction, useAnswer, useKnown, type Route } from "./hooks";
import { NodeFields } from "./NodeFields";
import { OptionFields } from "./OptionFields";
import { CommandLine, Form, NameFields, Problem, TextField } from "./parts";
import { TargetFields, targetsOf } from "./TargetFields";

const USUAL_OPTIONS = ["duration", "interval", "profile-level", "mode", "metric"];
const WHENS: When[] = ["now", "later", "repeatedly"];
const TYPING_PAUSE_MS = 250;

function WhenFields({ draft, change }: { draft: Draft; change: (change: Partial<Draft>) => void }) {
    const repeats = draft.when === "repeatedly";
    return (
        <>
            <Switch
                label="When"
                options={["Now", "At a set time", "Repeatedly"]}
                chosen={WHENS.indexOf(draft.when)}
                onChoose={(index) => change({ when: WHENS[index] })}
            />
            {draft.when !== "now" && (
                <div class="fields">
                    <TextField
                        type="datetime-local"
                        label={repeats ? "First at" : "Start at"}
                        help={repeats ? "Leave it empty to start now." : "In your own time zone."}
                        value={draft.start}
                        onChange={(start) => change({ start })}
                    />
                    {repeats && [
                        <TextField
                            label="Minutes between starts"
                            value={draft.minutes}
                            onChange={(minutes) => change({ minutes })}
                        />,
                        <TextField
                            type="number"
                            label="Runs"
                            placeholder="until cancelled"
                            help="Each run is a task. Cancelling the next one ends the series."
                            value={draft.runs}
                            onChange={(runs) => change({ runs })}
                        />,
                    ]}
                </div>
            )}
        </>
    );
}

function useCheck(order: Order) {
    const text = JSON.stringify(order);
    const [settled, setSettled] = useState(text);
    useEffect(() => {
        const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
        return () => clearTimeout(timer);
    }, [text]);
    return useAnswer(settled, () => call<Check>("POST", "check", JSON.parse(settled) as Order));
}

function TaskForm({ first }: { first: Draft }) {
    const { analyses, refreshTasks } = useKnown();
    const [typed, setTyped] = useState(first);
    const change = (parts: Partial<Draft>) => setTyped((old) => ({ ...old, ...parts }));
    const analysis = analyses.find(({ name }) => name === typed.analysis) ?? analyses[0]!;
    const fits = targetsOf(analysis).some(([target]) => target === typed.target);
    const draft: Draft = fits ? typed : { ...typed, target: "command" };
    const order = orderOf(draft, analysis);
    const gap = gapIn(draft);
    const check = useCheck(order);
    const start = useAction();
    const submit = () =>
        start.run(async () => {
            const task = await call<Task>("POST", "tasks", order);
            refreshTasks();
            navigate({ task: task.id });
        });

    const options = analysis.options.filter(({ name }) => !TARGET_OPTIONS.includes(name));
    const optionFields = (areUsual: boolean) => (
        <OptionFields
            options={options.filter(({ name }) => USUAL_OPTIONS.includes(name) === areUsual)}
            values={draft.values}
            onChange={(values) => change({ values })}
        />
    );
    return (
        <Form class="new-task" onSubmit={() => gap ?? submit()}>
            <main>
                <section>
                    <h2>What do you want to know?</h2>
                    <div class="analyses" role="radiogroup" aria-label="Analysis">
                        {analyses.map(({ name, summary }) => (
                            <label key={name}>
                                <input
                                    type="radio"
                                    name="analysis"
                                    checked={name === analysis.name}
                                    onChange={() => change(withAnalysis(typed, name))}
                                />
                                <b>{name}</b>
                                <small>{summary}</small>
                            </label>
                        ))}
                    </div>
                </section>
                <section>
                    <h2>Of what?</h2>
                    <TargetFields {...{ draft, analysis, change }} />
                </section>
                <section>
                    <h2>Where?</h2>
                    <NodeFields
                        nodes={draft.nodes}
                        analysis={analysis.name}
                        onChange={(nodes) => change({ nodes })}
                    />
                </section>
                <section>
                    <h2>How?</h2>
                    {optionFields(true)}
                    <details>
                        <summary>More options</summary>
                        {optionFields(false)}
                    </details>
                </section>
                <section>
                    <h2>When, and under what name?</h2>
                    <WhenFields {...{ draft, change }} />
                    <NameFields
                        naming={draft}
                        onChange={change}
                        usualName={`${analysis.name} and the time`}
                    />
                </section>
            </main>
            <footer>
                <div>
                    <Problem error={start.error ?? check.error ?? (gap ? undefined : check.value?.problem)} />
                    {gap ? (
                        <p class="meaning">{gap}</p>
                    ) : (
                        check.value && !check.error && <CommandLine text={check.value.command_line} />
                    )}
                </div>
                <button class="primary" disabled={Boolean(gap) || start.isBusy}>
                    {order.start_at ? "Schedule" : "Start"}
                </button>
            </footer>
        </Form>
    );
}

export function NewTask({ route }: { route: Route }) {
    const { analyses } = useKnown();
    const like = route.task;
    const { value, error } = useAnswer(like, () => get<Task>(taskPath(like!)));
    if (like && !value)
        return (
            <main>
                <Problem error={error} />
            </main>
        );
    if (!value?.order) return <TaskForm first={{ ...draftOf({ analysis: "" }), target: "command" }} />;
    const same = draftOf({ ...value.order, project: value.project ?? "" });
    const analysis = analyses.find(({ name }) => name === route.analysis);
    if (!analysis) return <TaskForm first={same} />;
    const other = withAnalysis(same, analysis.name);
    const flag = analysis.options.find(({ name, type }) => name === route.flag && type === "flag");
    return (
        <TaskForm
            first={{ ...other, name: "", values: { ...other.values, ...(flag && { [flag.name]: true }) } }}
        />
    );
}
