// The small controls of a toolbar.
import type { ComponentChildren } from "preact";
import type { Column } from "../model/report";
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
                <button aria-pressed={index === chosen} onClick={() => onChoose(index)}>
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
