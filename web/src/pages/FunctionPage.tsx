// All that the report knows of one function.
import { createContext } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import { Calls } from "../model/calls";
import { shortFunction } from "../model/format";
import { functionTest, hasRowPerFunction, namesFunctions, type FunctionName } from "../model/functions";
import { listingsOf } from "../model/listing";
import {
    cellAt,
    eventOf,
    findColumn,
    isAllMissing,
    measuredColumns,
    type Report,
    type Table,
} from "../model/report";
import { allRows } from "../model/rows";
import { Menu } from "../ui/controls";
import { FigureCards, figuresAt } from "../ui/figures";
import { useNavigation } from "../ui/place";
import { Code } from "../views/ListingView";
import { TableExcerpt } from "../views/TableView";

/** A report holds the code of its hottest functions. A server can give that of any other. */
export const FunctionReports = createContext<((name: string) => Promise<Report>) | undefined>(undefined);

function useListings(report: Report, name: FunctionName, event: string) {
    const ask = useContext(FunctionReports);
    const own = useMemo(() => listingsOf(report, event, name), [report, event, name]);
    const [asked, setAsked] = useState<typeof own>([]);
    useEffect(() => {
        if (!own.length)
            void ask?.(name.function ?? "").then(
                (answer) => setAsked(listingsOf(answer, event, name)),
                () => setAsked([]),
            );
    }, [ask, own, event, name]);
    return own.length ? own : asked;
}

function gather(report: Report, name: FunctionName, event: string) {
    const tables = report.tables.filter((table) => eventOf(table) === event && namesFunctions(table));
    const mentions = tables
        .filter((table) => table.view === "table")
        .map((table) => ({ table, rows: allRows(table).filter(functionTest(table, name)) }))
        .filter(({ rows }) => rows.length > 0);
    const own = mentions.find(({ table, rows }) => rows.length === 1 && hasRowPerFunction(table));

    const flames = tables.filter((table) => table.view === "flame");
    const holding = flames.filter(
        (table) => flames.length === 1 || allRows(table).some(functionTest(table, name)),
    );
    const calls = holding.map((flame) => {
        const isFunction = functionTest(flame, name);
        return [Calls.of(flame).callers(isFunction), Calls.of(flame).callees(isFunction)].map((table) => ({
            table: flames.length > 1 ? { ...table, title: `${table.title} (${flame.title})` } : table,
            rows: allRows(table),
        }));
    });
    return {
        own: own && { table: own.table, row: own.rows[0]! },
        flame: holding[0],
        calls,
        mentions: mentions.filter((mention) => mention !== own),
    };
}

function whereabouts(name: FunctionName, own: { table: Table; row: number } | undefined): string[] {
    const part = (id: string) => (own ? cellAt(findColumn(own.table, id), own.row) : null);
    const [file, line, host] = ["file", "line", "inlined_in"].map(part);
    return [
        String(part("module") ?? name.module ?? ""),
        file ? [file, line].filter(Boolean).join(":") : "",
        host ? `inlined in ${shortFunction(String(host))}` : "",
    ].filter(Boolean);
}

function Excerpt({ table, rows }: { table: Table; rows: Uint32Array }) {
    return (
        <section class="excerpt">
            <h3>{table.title}</h3>
            {rows.length ? (
                <TableExcerpt table={table} rows={rows} />
            ) : (
                <p class="empty">None in the recorded stacks.</p>
            )}
        </section>
    );
}

export function FunctionPage({ report }: { report: Report }) {
    const { place, href, go } = useNavigation();
    const { function: fullName = "", module, variant, event = "" } = place;
    const name = useMemo(() => ({ function: fullName, module, variant }), [fullName, module, variant]);
    const { own, flame, calls, mentions } = useMemo(() => gather(report, name, event), [report, name, event]);
    const listings = useListings(report, name, event);
    const events = [...new Set(report.tables.filter(namesFunctions).map(eventOf))];

    return (
        <main class="function-page" tabIndex={-1}>
            <header>
                <div>
                    <h2>
                        {shortFunction(fullName)} {variant && <span class="faint">{variant}</span>}
                    </h2>
                    {shortFunction(fullName) !== fullName && <p class="full-name">{fullName}</p>}
                    <p class="meaning">{whereabouts(name, own).join("  ·  ")}</p>
                </div>
                {flame && <a href={href({ table: flame.id, search: fullName })}>Find in the flame graph →</a>}
                {events.length > 1 && (
                    <Menu
                        label="Event"
                        options={events.map((id) => id || "Main event")}
                        chosen={events.indexOf(event)}
                        onChoose={(index) => go({ event: events[index] || undefined, code: undefined })}
                    />
                )}
            </header>
            {own && (
                <FigureCards
                    figures={figuresAt(
                        measuredColumns(own.table).filter((column) => !isAllMissing(column)),
                        own.row,
                    )}
                />
            )}
            {calls.map((pair) => (
                <div class="pair">
                    {pair.map((excerpt) => (
                        <Excerpt {...excerpt} />
                    ))}
                </div>
            ))}
            {listings.length ? (
                <Code listings={listings} />
            ) : (
                <p class="empty">The report holds no source or assembly for this function.</p>
            )}
            {mentions.map((excerpt) => (
                <Excerpt {...excerpt} />
            ))}
        </main>
    );
}
