// The small controls of a toolbar.
import type { ComponentChildren } from "preact";
import { filtersOf } from "../model/filters";
import type { Column, Table } from "../model/report";
import { useNavigation } from "./place";

export function Search({ label }: { label: string }) {
    const { place, adjust } = useNavigation();
    return (
        <input
            type="search"
            aria-label={label}
            placeholder={label}
            aria-keyshortcuts="/"
            spellcheck={false}
            value={place.search ?? ""}
            onInput={(event) => adjust({ search: event.currentTarget.value || undefined })}
        />
    );
}

interface ChoiceProps {
    label: string;
    options: string[];
    chosen: number;
    onChoose: (index: number) => void;
}

export function Switch({ label, options, chosen, onChoose }: ChoiceProps) {
    return (
        <div class="switch" role="group" aria-label={label}>
            {options.map((option, index) => (
                <button type="button" aria-pressed={index === chosen} onClick={() => onChoose(index)}>
                    {option}
                </button>
            ))}
        </div>
    );
}

export function Menu({ label, options, chosen, onChoose }: ChoiceProps) {
    return (
        <select
            aria-label={label}
            value={chosen}
            onChange={(event) => onChoose(event.currentTarget.selectedIndex)}
        >
            {options.map((option, index) => (
                <option value={index}>{option}</option>
            ))}
        </select>
    );
}

export function Filters({ table }: { table: Table }) {
    const { place, go } = useNavigation();
    const only = new URLSearchParams(place.only);
    const choose = (id: string, value: string | undefined) => {
        if (value === undefined) only.delete(id);
        else only.set(id, value);
        go({ only: only.toString() || undefined, row: undefined });
    };
    return (
        <>
            {filtersOf(table).map(({ column, choices }) => (
                <label>
                    {column.title}
                    <Menu
                        label={column.title}
                        options={["All", ...choices]}
                        chosen={choices.indexOf(only.get(column.id) ?? "") + 1}
                        onChoose={(index) => choose(column.id, choices[index - 1])}
                    />
                </label>
            ))}
        </>
    );
}

export function DetailsSwitch({ columns }: { columns: Column[] }) {
    const { place, adjust } = useNavigation();
    if (!columns.some((column) => column.detail)) return null;
    return (
        <label>
            <input
                type="checkbox"
                checked={Boolean(place.details)}
                onChange={() => adjust({ details: place.details ? undefined : "1" })}
            />
            All columns
        </label>
    );
}

export function MeasureMenu({ measures, chosen }: { measures: Column[]; chosen: Column | undefined }) {
    const { adjust } = useNavigation();
    if (measures.length < 2) return null;
    return (
        <Menu
            label="Value"
            options={measures.map((measure) => measure.title)}
            chosen={chosen ? measures.indexOf(chosen) : 0}
            onChoose={(index) => adjust({ measure: measures[index]?.id })}
        />
    );
}

export function ResetZoom() {
    const { place, go } = useNavigation();
    return (
        <button disabled={!place.zoom && !place.row} onClick={() => go({ zoom: undefined, row: undefined })}>
            Reset zoom
        </button>
    );
}

export function Toolbar({ children, status }: { children: ComponentChildren; status?: ComponentChildren }) {
    return (
        <div class="toolbar">
            {children}
            <output>{status}</output>
        </div>
    );
}
