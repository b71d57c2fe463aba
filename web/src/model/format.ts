// Cells as people read them. The locale is fixed, so that two readers of one report see the same text.
import { CALL_PATH_SEPARATOR, isChange, type Cell, type Field, type Unit } from "./report";

export const MISSING = "–";

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", {
    minimumSignificantDigits: 3,
    maximumSignificantDigits: 3,
});

function plain(value: number): string {
    return value === 0 || value >= 1000 ? whole.format(value) : threeDigits.format(value);
}

/** `suffixes` name `smallest` and each further `step` times that. */
function scaled(value: number, smallest: number, step: number, suffixes: string[]): string {
    let index = 0;
    let amount = value / smallest;
    for (; amount >= step - 0.5 && index < suffixes.length - 1; index++) amount /= step;
    return `${index === 0 && Number.isInteger(amount) ? whole.format(amount) : plain(amount)} ${suffixes[index]!}`;
}

function formatSize(value: number, unit: Unit): string {
    switch (unit) {
        case "ratio":
            return value > 0 && value < 0.0005 ? "<0.1%" : `${(value * 100).toFixed(1)}%`;
        case "seconds":
            return value === 0 ? "0 s" : scaled(value, 1e-9, 1000, ["ns", "µs", "ms", "s"]);
        case "bytes":
            return scaled(value, 1, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
        case "hertz":
            return scaled(value, 1, 1000, ["Hz", "kHz", "MHz", "GHz"]);
        case "megahertz":
            return `${whole.format(value)} MHz`;
        case "per_second":
            return scaled(value, 1, 1000, ["/s", "k/s", "M/s", "G/s", "T/s"]).replace(" /", "/");
        case "bytes_per_second":
            return scaled(value, 1, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]);
        case "flops":
            return scaled(value, 1, 1000, ["", "k", "M", "G", "T", "P"]).trimEnd();
        case "flops_per_second":
            return scaled(value, 1, 1000, ["FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s"]);
        case "watts":
            return `${plain(value)} W`;
        case "joules":
            return scaled(value, 1, 1000, ["J", "kJ", "MJ"]);
        case "celsius":
            return `${value.toFixed(1)} °C`;
        case "count":
            return Number.isInteger(value) ? whole.format(value) : plain(value);
        case "factor":
        case "of_row":
            return plain(value);
        case "flag":
            return value ? "yes" : "no";
        default:
            return String(value);
    }
}

export function formatNumber(value: number, unit: Unit): string {
    if (Number.isNaN(value)) return MISSING;
    return (value < 0 ? "−" : "") + formatSize(Math.abs(value), unit);
}

/** For a round number on an axis. */
export function formatTick(value: number, unit: Unit): string {
    return formatNumber(value, unit).replace(/\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)/, "$1");
}

function formatChange(value: number, unit: Unit): string {
    return (value > 0 ? "+" : "") + formatNumber(value, unit);
}

export function formatCount(count: number, noun: string): string {
    return `${whole.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Gives "0-2,5" for "0,1,2,5". */
function withRanges(list: string): string {
    const ranges: [first: number, last: number][] = [];
    for (const id of list.split(",").filter(Boolean).map(Number)) {
        const range = ranges.at(-1);
        if (range?.[1] === id - 1) range[1] = id;
        else ranges.push([id, id]);
    }
    return ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/** Text comes back whole. */
export function formatCell(cell: Cell, field: Field): string {
    if (typeof cell === "string") return field.unit === "id_list" ? withRanges(cell) : cell;
    if (cell === null) return MISSING;
    return (isChange(field) ? formatChange : formatNumber)(cell, field.unit);
}

export function sentence(text: string): string {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

const ACRONYMS = /\b(cpu(?=s?\b)|(bmc|ca|fma|hbm|ini|io|mpi|numa|otf2|pid|rdma|tcp|tid|tlb|udp)\b)/g;

/** The id of a finding or an option, as words. */
export function titleOf(id: string): string {
    return sentence(id.replaceAll("-", " ").replace(ACRONYMS, (word) => word.toUpperCase()));
}

const OPERATOR_OR_BRACKET = /\boperator(?:<=>|<<=?|>>=?|<=?|>=?|->\*?)|->|[<>]/g;

/** Leaves out template arguments. A name that opens with a bracket, as in Rust and Python, keeps that one. */
export function shortFunction(name: string): string {
    let short = "";
    let keptFrom = 0;
    let depth = 0;
    for (const { 0: token, index } of name.matchAll(OPERATOR_OR_BRACKET)) {
        if (
            token === "<" &&
            (depth > 0 || /(\w|[<=>)\]] ?)$/.test(name.slice(Math.max(0, index - 2), index)))
        ) {
            if (depth++ === 0) short += name.slice(keptFrom, index);
        } else if (token === ">" && depth > 0 && --depth === 0) {
            short += "<…>";
            keptFrom = index + 1;
        }
    }
    return depth === 0 ? short + name.slice(keptFrom) : name;
}

export function basename(path: string): string {
    return path.slice(path.lastIndexOf("/") + 1) || path;
}

/** For where room is scarce. */
export function formatShort(cell: Cell, field: Field): string {
    const text = formatCell(cell, field);
    if (field.unit === "function") return shortFunction(text);
    if (field.unit === "path") return basename(text);
    if (field.unit === "call_path")
        return text.split(CALL_PATH_SEPARATOR).map(shortFunction).join(CALL_PATH_SEPARATOR);
    return text;
}
