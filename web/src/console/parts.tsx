// Small things that several pages show.
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { sentence } from "../model/format";
import type { State } from "./api";
import { hrefOf, navigate, useKnown, type Route } from "./hooks";

export function Link(props: { to: Route; class?: string; isCurrent?: boolean; children: ComponentChildren }) {
    const follow = (event: MouseEvent) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        navigate(props.to);
    };
    return (
        <a
            href={hrefOf(props.to)}
            class={props.class}
            aria-current={props.isCurrent ? "page" : undefined}
            onClick={follow}
        >
            {props.children}
        </a>
    );
}

export function Badge({ state }: { state: State }) {
    return <span class={`badge ${state.replace(" ", "-")}`}>{sentence(state)}</span>;
}

export function Problem({ error }: { error: Error | string | null | undefined }) {
    return error ? (
        <p class="problem" role="alert">
            {typeof error === "string" ? sentence(error) : error.message}
        </p>
    ) : null;
}

const TIME = new Intl.DateTimeFormat(undefined, {
    dateStyle: "medium",
    timeStyle: "medium",
    hourCycle: "h23",
});
const BRIEF_TIME = new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
});

export function formatTime(seconds: number, isBrief = false): string {
    return (isBrief ? BRIEF_TIME : TIME).format(seconds * 1000);
}

export function CommandLine({ text }: { text: string }) {
    const code = useRef<HTMLElement>(null);
    const [copied, setCopied] = useState("");
    // If the browser withholds the clipboard, the text is at least selected.
    const copy = () => {
        getSelection()?.selectAllChildren(code.current!);
        navigator.clipboard.writeText(text).then(
            () => setCopied(text),
            () => setCopied(""),
        );
    };
    return (
        <div class="command-line">
            <code ref={code}>{text}</code>
            <button type="button" onClick={copy}>
                {copied === text ? "Copied" : "Copy"}
            </button>
        </div>
    );
}

export function Field({
    label,
    help,
    children,
}: {
    label: string;
    help?: string;
    children: ComponentChildren;
}) {
    return (
        <div class="field">
            <label>
                <span>{label}</span>
                {children}
            </label>
            {help && <small>{help}</small>}
        </div>
    );
}

interface TextProps {
    label: string;
    help?: string;
    value: string;
    onChange: (value: string) => void;
    placeholder?: string;
    suggestions?: string[];
    type?: "text" | "number" | "datetime-local";
    isCode?: boolean;
}

export function TextField({
    label,
    help,
    value,
    onChange,
    placeholder,
    suggestions,
    type,
    isCode,
}: TextProps) {
    const list = useId();
    return (
        <Field label={label} help={help}>
            <input
                {...{ value, placeholder, list, type: type ?? "text" }}
                class={isCode ? "code" : undefined}
                spellcheck={false}
                autocomplete="off"
                onInput={(event) => onChange(event.currentTarget.value)}
            />
            <datalist id={list}>
                {suggestions?.map((suggestion) => (
                    <option value={suggestion} />
                ))}
            </datalist>
        </Field>
    );
}

export interface Naming {
    name: string;
    project: string;
}

export function NameFields(props: {
    naming: Naming;
    onChange: (naming: Naming) => void;
    usualName?: string;
}) {
    const { naming, onChange } = props;
    const projects = new Set(useKnown().tasks.flatMap(({ project }) => project ?? []));
    return (
        <div class="fields">
            <TextField
                label="Name"
                value={naming.name}
                placeholder={props.usualName}
                onChange={(name) => onChange({ ...naming, name })}
            />
            <TextField
                label="Project"
                value={naming.project}
                placeholder="none"
                suggestions={[...projects]}
                onChange={(project) => onChange({ ...naming, project })}
            />
        </div>
    );
}

export function Form(props: { onSubmit: () => void; class?: string; children: ComponentChildren }) {
    const submit = (event: Event) => {
        event.preventDefault();
        props.onSubmit();
    };
    return (
        <form class={props.class} onSubmit={submit}>
            {props.children}
        </form>
    );
}

export function Dialog({
    title,
    onClose,
    children,
}: {
    title: string;
    onClose: () => void;
    children: ComponentChildren;
}) {
    const dialog = useRef<HTMLDialogElement>(null);
    useLayoutEffect(() => dialog.current?.showModal(), []);
    return (
        <dialog ref={dialog} aria-label={title} onClose={onClose}>
            <header>
                <h2>{title}</h2>
                <button aria-label="Close" onClick={onClose}>
                    ✕
                </button>
            </header>
            {children}
        </dialog>
    );
}
