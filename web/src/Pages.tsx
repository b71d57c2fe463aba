// A whole report: its intervals, the list of its pages, and the page that the URL names.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Report } from "./model/report";
import { FunctionPage } from "./pages/FunctionPage";
import { Information } from "./pages/Information";
import { Overview } from "./pages/Overview";
import { pageTables, pageTitle, TablePage } from "./pages/TablePage";
import { Icon, type IconName } from "./ui/Icon";
import { intervalOf, Intervals } from "./ui/Intervals";
import { focusWidget, onShortcut } from "./ui/keyboard";
import { hashOf, NavigationContext, useHashNavigation, useNavigation, type Place } from "./ui/place";

interface Props {
    report: Report;
    /** What goes at the top of "Task information". */
    information?: ComponentChildren;
}

function Contents({ report }: { report: Report }) {
    const { place, href } = useNavigation();
    const link = (to: Place, icon: IconName, title: string, isCurrent: boolean, count = 0) => (
        <a href={href(to)} title={title} aria-current={isCurrent ? "page" : undefined}>
            <Icon name={icon} />
            <span>{title}</span>
            {count > 0 && <small>{count}</small>}
        </a>
    );
    const pages = report.tables.filter((table) => pageTables(report, table)[0] === table);
    return (
        <nav aria-label="Pages">
            {link({}, "overview", "Overview", !place.page && !place.table, report.findings.length)}
            {pages.map((table) =>
                link(
                    { table: table.id },
                    table.view,
                    pageTitle(report, table),
                    pageTables(report, table).some(({ id }) => id === place.table),
                ),
            )}
            {link({ page: "information" }, "information", "Task information", place.page === "information")}
            <footer>
                <p>
                    <kbd>[</kbd> <kbd>]</kbd> pages
                </p>
                <p>
                    <kbd>/</kbd> search
                </p>
            </footer>
        </nav>
    );
}

function Page({ report, information }: Props) {
    const { place } = useNavigation();
    if (place.page === "information") return <Information report={report}>{information}</Information>;
    if (place.page === "function") return <FunctionPage report={report} />;
    if (!place.table) return <Overview report={report} />;
    const table = report.tables.find(({ id }) => id === place.table);
    return table ? (
        <TablePage report={report} table={table} />
    ) : (
        <main tabIndex={-1}>
            <p class="empty">This report has no table “{place.table}”.</p>
        </main>
    );
}

export function Pages({ report, information }: Props) {
    const navigation = useHashNavigation();
    const { place } = navigation;
    useLayoutEffect(() => {
        addEventListener("keydown", onShortcut);
        return () => removeEventListener("keydown", onShortcut);
    }, []);

    const shown = report.intervals[intervalOf(report, place)] ?? report;
    // A page with a new key starts afresh, with its own scroll position and selection.
    const { interval, page, table, module, variant, event } = place;
    const key = hashOf({
        interval,
        page,
        table,
        ...(page && { function: place.function, module, variant, event }),
    });
    const shownKey = useRef(key);
    useLayoutEffect(() => {
        document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
        if (key !== shownKey.current && !document.activeElement?.matches("select, .intervals *"))
            focusWidget();
        shownKey.current = key;
    }, [key]);

    return (
        <NavigationContext.Provider value={navigation}>
            <div class="pages">
                {report.intervals.length > 0 && <Intervals report={report} />}
                <Contents report={shown} />
                <Page key={key} report={shown} information={information} />
            </div>
        </NavigationContext.Provider>
    );
}
