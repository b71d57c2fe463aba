// A report's sub-reports on a timeline: a bar for each, as high as its leading figure.
import { formatCell, formatTick } from "../model/format";
import type { Report } from "../model/report";
import { useNavigation, type Place } from "./place";

/** Beyond this, a bar shows the highest of several. */
const MOST_BARS = 240;

/** NaN for the general report. */
export function intervalOf(report: Report, place: Place): number {
    const index = place.interval === "latest" ? report.intervals.length - 1 : Number(place.interval);
    return report.intervals[index] ? index : NaN;
}

function numberIn(report: Report | undefined, id: string | undefined): number {
    const value = report?.facts.find((fact) => fact.id === id)?.value;
    return typeof value === "number" ? value : NaN;
}

export function Intervals({ report }: { report: Report }) {
    const { place, go } = useNavigation();
    const { intervals } = report;
    const chosen = intervalOf(report, place);
    const choose = (interval: string | number | undefined) =>
        go({ interval: interval?.toString(), row: undefined, zoom: undefined, code: undefined });

    const lead = intervals[0]?.facts.find(
        ({ id, group, method }) => group === "headline" && method && id !== "elapsed_s",
    );
    const values = intervals.map((interval) => numberIn(interval, lead?.id));
    const highest = values.reduce((most, value) => (value > most ? value : most), 0);
    const describe = (index: number) => {
        const from = numberIn(intervals[index], "from_s");
        const to = from + numberIn(intervals[index], "elapsed_s");
        const time = isNaN(to)
            ? intervals[index]!.title
            : `${formatTick(from, "seconds")} to ${formatTick(to, "seconds")}`;
        const value = isNaN(values[index]!) ? null : values[index]!;
        return lead ? `${time} · ${lead.title} ${formatCell(value, lead)}` : time;
    };

    const stride = Math.ceil(intervals.length / MOST_BARS);
    const bars = Array.from({ length: Math.ceil(intervals.length / stride) }, (_, bar) => {
        let index = bar * stride;
        for (let other = index; other < (bar + 1) * stride; other++)
            if (values[other]! > values[index]!) index = other;
        const share = highest ? values[index]! / highest : 0;
        return (
            <button
                tabIndex={-1}
                title={describe(index)}
                aria-pressed={Math.floor(chosen / stride) === bar}
                onClick={() => choose(index)}
            >
                {isNaN(values[index]!) ? <i class="missing" /> : <i style={{ height: `${100 * share}%` }} />}
            </button>
        );
    });

    return (
        <div class="intervals" role="group" aria-label="Intervals">
            <button aria-pressed={isNaN(chosen)} onClick={() => choose(undefined)}>
                General report
            </button>
            <button aria-pressed={place.interval === "latest"} onClick={() => choose("latest")}>
                Latest
            </button>
            <button aria-label="Earlier" disabled={!(chosen > 0)} onClick={() => choose(chosen - 1)}>
                ‹
            </button>
            <button
                aria-label="Later"
                disabled={chosen === intervals.length - 1}
                onClick={() => choose(chosen + 1 || 0)}
            >
                ›
            </button>
            <div class="bars">{bars}</div>
            <output>
                {isNaN(chosen) ? `${lead?.title ?? "A report"} for each interval` : describe(chosen)}
            </output>
        </div>
    );
}
