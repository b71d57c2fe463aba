// Where a new task is to run, and what cannot be measured there.
import { useState } from "preact/hooks";
import { sentence } from "../model/format";
import { getRows, withQuery } from "./api";
import { useAnswer, useKnown } from "./hooks";
import { Problem } from "./parts";

interface Feature {
    task: string;
    feature: string;
    available: boolean;
    instead: string | null;
    cause: string | null;
    fix: string | null;
}

function Abilities({ node, analysis }: { node?: string; analysis: string }) {
    const path = withQuery("doctor", { node });
    const { value, error } = useAnswer(path, () => getRows<Feature>(path, "features"));
    const lacking = value?.filter(({ task, available }) => task === analysis && !available);
    const causes = [...new Set(lacking?.map(({ cause }) => cause))];
    const name = node ?? "This machine";
    if (error) return <Problem error={`Cannot ask ${name}: ${error.message}`} />;
    if (!lacking) return <p class="meaning">Asking {name.replace("This", "this")} what it can measure…</p>;
    if (!lacking.length) return <p class="able">{name} can measure all that this analysis offers.</p>;
    return (
        <div class="caution">
            <b>{name} cannot measure:</b>
            {causes.map((cause) => {
                const features = lacking.filter((feature) => feature.cause === cause);
                return [
                    <ul>
                        {features.map(({ feature, instead }) => (
                            <li>
                                {feature}. {instead && `${sentence(instead)}.`}
                            </li>
                        ))}
                    </ul>,
                    <p class="meaning">
                        Why: {cause}. {features[0]?.fix}
                    </p>,
                ];
            })}
        </div>
    );
}

export function NodeFields(props: {
    nodes: string[];
    analysis: string;
    onChange: (nodes: string[]) => void;
}) {
    const { nodes, analysis, onChange } = props;
    const { server, tasks } = useKnown();
    const [typed, setTyped] = useState("");
    const [added, setAdded] = useState(nodes);
    // The nodes of an imported package may be anyone's, so they are offered but never asked unprompted.
    const used = tasks.flatMap((task) =>
        task.nodes.filter((node) => node.has_result).map(({ name }) => name),
    );
    const add = () => {
        const names = typed.split(/[\s,]+/).filter(Boolean);
        setAdded([...added, ...names]);
        onChange([...new Set([...nodes, ...names])]);
        setTyped("");
    };
    const addOnEnter = (event: KeyboardEvent) => {
        if (event.key !== "Enter") return;
        event.preventDefault();
        add();
    };
    return (
        <>
            <div class="nodes">
                <label>
                    <input type="radio" checked={!nodes.length} onChange={() => onChange([])} /> This machine
                    ({server.host})
                </label>
                {[...new Set([...server.nodes, ...used, ...added])].map((node) => (
                    <label key={node}>
                        <input
                            type="checkbox"
                            checked={nodes.includes(node)}
                            onChange={() =>
                                onChange(
                                    nodes.includes(node)
                                        ? nodes.filter((other) => other !== node)
                                        : [...nodes, node],
                                )
                            }
                        />
                        {node}
                    </label>
                ))}
                <span class="buttons">
                    <input
                        type="text"
                        aria-label="Other nodes"
                        placeholder="user@host, as for ssh"
                        value={typed}
                        onInput={(event) => setTyped(event.currentTarget.value)}
                        onKeyDown={addOnEnter}
                    />
                    <button type="button" disabled={!typed.trim()} onClick={add}>
                        Add node
                    </button>
                </span>
            </div>
            {(nodes.length ? nodes : [undefined]).map((node) => (
                <Abilities key={node ?? ""} node={node} analysis={analysis} />
            ))}
        </>
    );
}
