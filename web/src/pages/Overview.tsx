// The first page: the answer, what to do about it, and how far to trust it.
import { createContext, type ComponentChild } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { formatCount, formatNumber, titleOf } from "../model/format";
import { findColumn, numberAt, type Finding, type Report, type Table } from "../model/report";
import { allRows } from "../model/rows";
import { FigureCards, FigureList } from "../ui/figures";
import { useNavigation } from "../ui/place";
import { RooflineView } from "../views/roofline/RooflineView";
import { TableExcerpt } from "../views/TableView";
import { isWorthShowing, Notes } from "./Information";

const LEADING_ROWS = 10;
const MOST_EMPTY_CARDS = 2;

/** Shows the command that goes deeper. A server can do better than to print it. */
export const NextStep = createContext((command: string): ComponentChild => <code>{command}</code>);

function FindingCard({ report, finding }: { report: Report; finding: Finding }) {
    const { href } = useNavigation();
    const table = report.tables.find(({ id }) => id === finding.table);
    const evidence = table ? { table: table.id, row: String(finding.row) } : { page: "information" };
    return (
        <article class={`finding ${finding.severity}`}>
            <header>
                <span class="severity">
                    {finding.gain ? `Saves about ${formatNumber(finding.gain, "seconds")}` : finding.severity}
                </span>
                <h3>{titleOf(finding.id)}</h3>
                <code title={finding.where}>{finding.where}</code>
                <a href={href(evidence)}>Evidence: {table?.title ?? "Task information"} →</a>
            </header>
            <p>{finding.evidence}</p>
            {finding.advice && (
                <p>
                    <b>What to do:</b> {finding.advice}
                </p>
            )}
        </article>
    );
}

function LeadingRows({ table }: { table: Table }) {
    const { href } = useNavigation();
    const [top, rows] = useMemo(() => {
        if (table.view !== "tree") return [table, allRows(table).slice(0, LEADING_ROWS)];
        const depth = findColumn(table, "depth");
        const columns = table.columns.filter(({ id }) => id !== "depth" && id !== "parent");
        const roots = allRows(table).filter((row) => !(numberAt(depth, row) > 0));
        return [{ ...table, columns }, roots.slice(0, LEADING_ROWS)];
    }, [table]);
    return (
        <section>
            <header>
                <h2>{table.title}</h2>
                <a href={href({ table: table.id })}>
                    {table.rowCount > rows.length ? `All ${formatCount(table.rowCount, "row")}` : "Open"} →
                </a>
            </header>
            <TableExcerpt table={top} rows={rows} />
        </section>
    );
}

export function Overview({ report }: { report: Report }) {
    const facts = report.facts.filter((fact) => !fact.detail && isWorthShowing(fact));
    const headlines = facts.filter((fact) => fact.group === "headline");
    const missing = headlines.filter((fact) => fact.value === null);
    const absent = missing.length > MOST_EMPTY_CARDS ? missing : [];
    const trust = facts.filter((fact) => fact.group === "trust");
    const leading = report.tables.find(
        (table) => ["table", "tree"].includes(table.view) && table.rowCount > 0,
    );
    const nextStep = useContext(NextStep);
    const roofline = report.tables.find((table) => table.view === "roofline" && table.rowCount > 0);
    return (
        <main tabIndex={-1}>
            {report.summary && <p class="summary">{report.summary}</p>}
            {roofline && (
                <section class="roofline-excerpt">
                    <RooflineView report={report} table={roofline} />
                </section>
            )}
            {report.findings.length > 0 && (
                <section>
                    <h2>Findings</h2>
                    {report.findings.map((finding) => (
                        <FindingCard report={report} finding={finding} />
                    ))}
                </section>
            )}
            <FigureCards figures={headlines.filter((fact) => !absent.includes(fact))} />
            {absent.length > 0 && (
                <p class="meaning">Not measured: {absent.map(({ title }) => title).join(", ")}.</p>
            )}
            {report.nextCommand && (
                <p>
                    <b>To go deeper:</b> {nextStep(report.nextCommand)}
                </p>
            )}
            {leading && <LeadingRows table={leading} />}
            {trust.length > 0 && (
                <section>
                    <h2>How far to trust it</h2>
                    <FigureList figures={trust} />
                </section>
            )}
            <Notes notes={report.notes} />
        </main>
    );
}
