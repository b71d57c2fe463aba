// One table, drawn by the widget for its view hint.
import type { ComponentType } from "preact";
import { useMemo } from "preact/hooks";
import { tellsMissesBothWays, withMissesAs } from "../model/filters";
import { eventOf, type Report, type Table, type View } from "../model/report";
import { listingTables } from "../model/listing";
import { Switch } from "../ui/controls";
import { ColumnMeanings } from "../ui/figures";
import { useNavigation } from "../ui/place";
import { FlameView } from "../views/flame/FlameView";
import { ListingView } from "../views/ListingView";
import { MatrixView } from "../views/MatrixView";
import { RooflineView } from "../views/roofline/RooflineView";
import { SeriesView } from "../views/SeriesView";
import { TableView } from "../views/TableView";
import { TimelineView } from "../views/TimelineView";
import { TreeView } from "../views/TreeView";

interface Props {
    report: Report;
    table: Table;
}

/** A picture also has a `plain` form, which gives every figure as text. */
const WIDGETS: Record<View, { Widget: ComponentType<Props>; plain?: ComponentType<Props> }> = {
    table: { Widget: TableView },
    tree: { Widget: TreeView },
    listing: { Widget: ListingView },
    flame: { Widget: FlameView, plain: TreeView },
    series: { Widget: SeriesView, plain: TableView },
    matrix: { Widget: MatrixView, plain: TableView },
    roofline: { Widget: RooflineView, plain: TableView },
    timeline: { Widget: TimelineView, plain: TableView },
};

/** The tables that share this one's page: listings stand side by side, and a table's history behind a switch. */
export function pageTables(report: Report, table: Table): Table[] {
    if (table.view === "listing") return listingTables(report, eventOf(table));
    const whole = table.id.replace(/_over_time$/, "");
    return [whole, `${whole}_over_time`].flatMap(
        (wanted) => report.tables.find(({ id }) => id === wanted) ?? [],
    );
}

export function pageTitle(report: Report, table: Table): string {
    return pageTables(report, table)
        .filter(({ view }, index) => index === 0 || view === "listing")
        .map(({ title }) => title)
        .join(" & ");
}

export function TablePage({ report, table }: Props) {
    const { place, go } = useNavigation();
    const { Widget, plain } = WIDGETS[table.view];
    const Shown = place.as && plain ? plain : Widget;
    const narrowed = useMemo(() => withMissesAs(table, Boolean(place.mpki)), [table, place.mpki]);
    const tables = pageTables(report, table);
    const isEmpty = tables.every(({ rowCount }) => rowCount === 0);
    return (
        <main class="fitted" tabIndex={-1}>
            <header>
                <div>
                    <h2>{pageTitle(report, table)}</h2>
                    {table.meaning && <p class="meaning">{table.meaning}</p>}
                </div>
                {tellsMissesBothWays(table) && (
                    <Switch
                        label="Misses"
                        options={["Percent", "MPKI"]}
                        chosen={place.mpki ? 1 : 0}
                        onChoose={(index) => go({ mpki: index ? "1" : undefined })}
                    />
                )}
                {plain && (
                    <Switch
                        label="Form"
                        options={["Chart", "Table"]}
                        chosen={place.as ? 1 : 0}
                        onChoose={(index) => go({ as: index ? "table" : undefined })}
                    />
                )}
                {table.view !== "listing" && tables.length > 1 && (
                    <Switch
                        label="Time"
                        options={["In all", "Over time"]}
                        chosen={tables.indexOf(table)}
                        onChoose={(index) =>
                            go({ table: tables[index]?.id, row: undefined, sort: undefined })
                        }
                    />
                )}
            </header>
            {isEmpty ? (
                <p class="empty">This table has no rows.</p>
            ) : (
                <Shown report={report} table={narrowed} />
            )}
            <ColumnMeanings columns={table.columns} />
        </main>
    );
}
