// The server's API, as docs/serve.md describes it.
import { sentence } from "../model/format";
import type { Report } from "../model/report";
import { unpackBase64 } from "../model/unpack";

export type State = "scheduled" | "running" | "finished" | "cut short" | "failed" | "cancelled";
export type Options = Record<string, string | number | boolean>;

export interface Order {
    analysis: string;
    name?: string;
    project?: string;
    options?: Options;
    command?: string | string[];
    directory?: string;
    nodes?: string[];
    start_at?: number;
    every_s?: number;
    runs?: number;
}

export interface Summary {
    id: string;
    project: string | null;
    name: string;
    analysis: string | null;
    state: State;
    time: number;
    target: string | null;
    has_result: boolean;
    end_cause: string | null;
    exit_status: number | null;
    failure: string | null;
    bytes: number;
    nodes: Node[];
}

export interface Node {
    name: string;
    state: State;
    has_result: boolean;
    end_cause: string | null;
    failure: string | null;
}

export interface Task extends Summary {
    folder: string;
    command_line: string | null;
    order: Order | null;
    host: string | null;
    progress: { elapsed_s: number; duration_s: number | null; interval_s: number | null } | null;
    is_job: boolean;
    can_stop: boolean;
    output: string | null;
}

export interface Option {
    name: string;
    type: "flag" | "text" | "choice" | "integer" | "time" | "size" | "numbers";
    help: string;
    placeholder?: string;
    default?: string;
    least?: number;
    most?: number;
    in_ms: boolean;
}

export interface Analysis {
    name: string;
    title: string;
    summary: string;
    options: Option[];
    report_options: Option[];
}

export interface Server {
    version: string;
    host: string;
    user: string;
    data: string;
    directory: string;
    free_bytes: number;
    floor_bytes: number;
    max_bytes: number;
    nodes: string[];
}

export interface Check {
    command_line: string;
    problem: string | null;
    notes: string[];
}

export class Refusal extends Error {
    readonly status: number;

    constructor(message: string, status: number) {
        super(sentence(message) + (message.endsWith(".") ? "" : "."));
        this.status = status;
    }
}

/** Storage, unlike a cookie, is not shared with the host's other ports. */
export function keepToken() {
    const url = new URL(location.href);
    const token = url.searchParams.get("token");
    if (token === null) return;
    setToken(token);
    url.searchParams.delete("token");
    history.replaceState(null, "", url);
}

export function setToken(token: string) {
    localStorage.setItem("token", token);
}

export function withQuery(path: string, query: Record<string, string | undefined>): string {
    const parts = Object.entries(query).filter((part): part is [string, string] => Boolean(part[1]));
    return parts.length ? `${path}?${new URLSearchParams(parts).toString()}` : path;
}

export function taskPath(id: string, rest = ""): string {
    return `tasks/${id.split("/").map(encodeURIComponent).join("/")}${rest}`;
}

async function send(method: string, path: string, body?: BodyInit): Promise<Response> {
    const headers = { Authorization: `Bearer ${encodeURIComponent(localStorage.getItem("token") ?? "")}` };
    const response = await fetch(`api/${path}`, { method, headers, body }).catch(() => {
        throw new Refusal("the server does not answer", 0);
    });
    if (response.ok) return response;
    const said = (await response.json().catch(() => ({}))) as { error?: string };
    throw new Refusal(said.error ?? response.statusText, response.status);
}

export async function call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const response = await send(method, path, body instanceof Blob ? body : JSON.stringify(body));
    return (await response.json()) as Answer;
}

export function get<Answer>(path: string): Promise<Answer> {
    return call("GET", path);
}

/** The rows of a table in a JSON report. */
export async function getRows<Row>(path: string, table: string): Promise<Row[]> {
    const report = await get<{ tables: Partial<Record<string, { rows: Row[] }>> }>(path);
    return report.tables[table]?.rows ?? [];
}

/** It is the same as in the HTML report, and so is taken from that. */
export async function getReport(path: string, query: Record<string, string | undefined>): Promise<Report> {
    const page = await (await send("GET", withQuery(path, { ...query, format: "html" }))).text();
    const start = page.indexOf(">", page.indexOf('id="report"')) + 1;
    return unpackBase64(page.slice(start, page.indexOf("<", start)));
}

export async function download(path: string, name: string) {
    const href = URL.createObjectURL(await (await send("GET", path)).blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
