// What was run, where, and with what limits. It has every fact, so that findings can point here.
import type { ComponentChildren } from "preact";
import type { Fact, Method, Report } from "../model/report";
import { FigureList, METHODS, MethodTag } from "../ui/figures";

const GROUPS: [Fact["group"], string][] = [
    ["context", "Task information"],
    ["headline", "What was measured"],
    ["trust", "How far to trust it"],
];

/** A measurement that is missing is news. A setting that was not given is not. */
export function isWorthShowing(fact: Fact): boolean {
    return fact.value !== null || fact.method !== undefined;
}

export function Notes({ notes }: { notes: string[] }) {
    if (!notes.length) return null;
    return (
        <section>
            <h2>Notes</h2>
            <ul class="notes">
                {notes.map((note) => (
                    <li>{note}</li>
                ))}
            </ul>
        </section>
    );
}

export function Information({ report, children }: { report: Report; children?: ComponentChildren }) {
    const groups = GROUPS.map(([group, title]) => ({
        title,
        facts: report.facts.filter((fact) => fact.group === group && isWorthShowing(fact)),
    }));
    return (
        <main tabIndex={-1}>
            {children}
            {groups
                .filter(({ facts }) => facts.length)
                .map(({ title, facts }) => (
                    <section>
                        <h2>{title}</h2>
                        <FigureList figures={facts} />
                    </section>
                ))}
            <Notes notes={report.notes} />
            <section>
                <h2>Methods</h2>
                <ul class="notes methods">
                    {Object.entries(METHODS).map(([method, meaning]) => (
                        <li>
                            <MethodTag method={method as Method} /> {meaning}
                        </li>
                    ))}
                </ul>
            </section>
        </main>
    );
}
