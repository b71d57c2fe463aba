import { useLayoutEffect, useMemo } from "preact/hooks";
import uPlot from "uplot";
import { filterTest } from "../model/filters";
import { formatCount, formatNumber, formatTick } from "../model/format";
import type { Table, Unit } from "../model/report";
import { searchTest } from "../model/rows";
import { chartsOf, splittingColumns, type Chart } from "../model/series";
import { Filters, ResetZoom, Search, Toolbar } from "../ui/controls";
import { MethodTag } from "../ui/figures";
import { spanOf, useNavigation, zoomOf, type Span } from "../ui/place";
import { CATEGORY_COUNT, usePalette, type Palette } from "../ui/theme";
import { useViewport } from "../ui/viewport";

const CHART_HEIGHT = 260;
/** Once the colours are used up they come again, dashed. */
const MAX_LINES = 2 * CATEGORY_COUNT;
const MAX_CHARTS = 24;
const BINARY_STEPS = Array.from({ length: 60 }, (_, power) => 2 ** power);

/** Blank while the pointer is elsewhere, since a dash would mean missing. */
function legendValue(unit: Unit): uPlot.Series.Value {
    return (_plot, value: number | null, _series, index) =>
        index === null ? "" : formatNumber(value ?? NaN, unit);
}

function optionsOf(chart: Chart, width: number, span: Span | undefined, palette: Palette): uPlot.Options {
    const { unit } = chart.columns[0];
    const axis: uPlot.Axis = {
        stroke: palette.muted,
        font: palette.font,
        grid: { stroke: palette.line, width: 1 },
        ticks: { show: false },
    };
    const lines = chart.lines.map(({ label }, index): uPlot.Series => {
        const colour = palette.categories[index % CATEGORY_COUNT]!;
        return {
            label,
            stroke: colour,
            width: 2,
            dash: index < CATEGORY_COUNT ? undefined : [6, 4],
            fill: chart.lines.length === 1 ? `${colour}22` : undefined,
            value: legendValue(unit),
        };
    });
    return {
        width,
        height: CHART_HEIGHT,
        cursor: { drag: { setScale: false } },
        scales: {
            x: { time: false, range: span },
            y: { range: (_, least, most) => [Math.min(0, least), most > 0 ? most * 1.08 : 1] },
        },
        axes: [
            { ...axis, size: 30, space: 80, values: (_, ticks) => ticks.map((tick) => `${tick} s`) },
            {
                ...axis,
                size: 80,
                incrs: unit === "bytes" ? BINARY_STEPS : undefined,
                values: (_, ticks) => ticks.map((tick) => formatTick(tick, unit)),
            },
        ],
        series: [{ label: "Time", value: legendValue("seconds") }, ...lines],
    };
}

function Plot({ times, chart }: { times: number[]; chart: Chart }) {
    const { place, go } = useNavigation();
    const palette = usePalette();
    const { ref, width } = useViewport();

    useLayoutEffect(() => {
        const setSelect = (plot: uPlot) => {
            const { left, width: selected } = plot.select;
            if (selected > 0)
                go({ zoom: zoomOf([plot.posToVal(left, "x"), plot.posToVal(left + selected, "x")]) });
        };
        const options = {
            ...optionsOf(
                chart,
                width,
                spanOf(place.zoom) ?? (times.length === 1 ? [times[0]!, times[0]! + 1] : undefined),
                palette,
            ),
            hooks: { setSelect: [setSelect] },
        };
        const plot = new uPlot(options, [times, ...chart.lines.map((line) => line.values)], ref.current!);
        return () => plot.destroy();
    }, [ref, width, times, chart, place.zoom, go, palette]);

    return (
        <figure class="chart">
            <figcaption>
                {chart.columns.map((column) => (
                    <p>
                        <b>{column.title}</b> <MethodTag method={column.method} /> {column.meaning}
                    </p>
                ))}
                {chart.omitted > 0 && (
                    <p>Left out: {formatCount(chart.omitted, "smaller line")}. Search to choose others.</p>
                )}
            </figcaption>
            <div ref={ref} />
        </figure>
    );
}

export function SeriesView({ table }: { table: Table }) {
    const isSplit = splittingColumns(table).length > 0;
    const { place } = useNavigation();
    const search = (isSplit && place.search) || "";
    const { times, charts } = useMemo(() => {
        const tests = [searchTest(table, search), filterTest(table, place.only)];
        return chartsOf(table, (row) => tests.every((test) => test(row)), MAX_LINES);
    }, [table, search, place.only]);
    return (
        <>
            <Toolbar status="Drag across a chart to zoom">
                {isSplit && <Search label="Search lines" />}
                <Filters table={table} />
                <ResetZoom />
            </Toolbar>
            <div class="charts">
                {charts.slice(0, MAX_CHARTS).map((chart) => (
                    <Plot times={times} chart={chart} />
                ))}
                {charts.length > MAX_CHARTS && (
                    <p class="empty">
                        Left out: {formatCount(charts.length - MAX_CHARTS, "chart")}. Search to choose others.
                    </p>
                )}
                {charts.length === 0 && <p class="empty">Nothing here was measured.</p>}
            </div>
        </>
    );
}
