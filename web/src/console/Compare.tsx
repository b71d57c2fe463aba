// Any two results, side by side.
import { Pages } from "../Pages";
import { getReport } from "./api";
import { navigate, useAnswer, useKnown, type Route } from "./hooks";
import { Field, formatTime, Problem } from "./parts";

function Side({ side, route }: { side: "before" | "after"; route: Route }) {
    const { tasks } = useKnown();
    const other = tasks.find(({ id }) => id === route[side === "before" ? "after" : "before"]);
    const results = tasks
        .filter((task) => task.has_result)
        .flatMap((task) =>
            task.nodes.length
                ? task.nodes.filter((node) => node.has_result).map(({ name }) => ({ task, node: name }))
                : [{ task, node: "" }],
        );
    const choose = (index: number) =>
        navigate({ ...route, [side]: results[index]?.task.id, [`${side}_node`]: results[index]?.node });
    const options = (isAlike: boolean) =>
        results.map(({ task, node }, index) =>
            (!other || other.analysis === task.analysis) === isAlike ? (
                <option value={index}>
                    {task.id.replace(/^-\//, "")}
                    {node && ` on ${node}`} ({task.analysis}, {formatTime(task.time)})
                </option>
            ) : null,
        );
    return (
        <Field label={side === "before" ? "Before" : "After"}>
            <select
                value={results.findIndex(
                    ({ task, node }) => task.id === route[side] && node === (route[`${side}_node`] ?? ""),
                )}
                onChange={(event) => choose(Number(event.currentTarget.value))}
            >
                <option value={-1}>Pick a result</option>
                {options(true)}
                {options(false).some(Boolean) && (
                    <optgroup label="Of other analyses">{options(false)}</optgroup>
                )}
            </select>
        </Field>
    );
}

export function Compare({ route }: { route: Route }) {
    const { before, after, before_node, after_node } = route;
    const query = { before, after, before_node, after_node };
    const question = before && after ? JSON.stringify(query) : undefined;
    const { value, error, isCurrent } = useAnswer(question, () => getReport("diff", query));
    const swap = () =>
        navigate({
            page: "compare",
            before: after,
            after: before,
            before_node: after_node,
            after_node: before_node,
        });
    return (
        <div class="task">
            <header class="sides">
                <Side side="before" route={route} />
                <button onClick={swap} aria-label="Swap" title="Swap">
                    ⇄
                </button>
                <Side side="after" route={route} />
            </header>
            {question && value && isCurrent && !error ? (
                <Pages key={question} report={value} />
            ) : (
                <main>
                    <Problem error={error} />
                    {!error && (
                        <p class="meaning">
                            {question
                                ? "Comparing…"
                                : "Pick two results, such as those before and after a change, or those of two nodes."}
                        </p>
                    )}
                </main>
            )}
        </div>
    );
}
