// Figures with how they were got and what they mean.
import type { ComponentChildren } from "preact";
import { formatCell } from "../model/format";
import { cellAt, type Cell, type Column, type Field, type Method } from "../model/report";
import { heat, usePalette } from "./theme";

export const METHODS: Record<Method, string> = {
    counted: "Every event was counted or timed.",
    sampled: "Estimated from samples, so small values are the least certain.",
    modelled: "Computed from a model of the machine, and not observed.",
};

export function MethodTag({ method }: { method: Method | undefined }) {
    return method ? (
        <span class={`tag ${method}`} title={METHODS[method]}>
            {method}
        </span>
    ) : null;
}

export type Figure = Field & { value: Cell };

export function figuresAt(columns: Column[], row: number): Figure[] {
    return columns.map((column) => ({ ...column, value: cellAt(column, row) }));
}

function FigureValue({ figure }: { figure: Figure }) {
    if (figure.value === null) return <span class="missing">missing</span>;
    return (
        <span class={typeof figure.value === "number" ? "number" : figure.unit}>
            {formatCell(figure.value, figure)}
        </span>
    );
}

export function FigureCards({ figures }: { figures: Figure[] }) {
    if (!figures.length) return null;
    return (
        <dl class="cards">
            {figures.map((figure) => (
                <div>
                    <dt>
                        {figure.title} <MethodTag method={figure.method} />
                    </dt>
                    <dd class="value">
                        <FigureValue figure={figure} />
                    </dd>
                    {figure.meaning && <dd class="meaning">{figure.meaning}</dd>}
                </div>
            ))}
        </dl>
    );
}

export function FigureList({ figures }: { figures: Figure[] }) {
    return (
        <dl class="figures">
            {figures.map((figure) => (
                <div>
                    <dt>{figure.title}</dt>
                    <dd class="value">
                        <FigureValue figure={figure} /> <MethodTag method={figure.method} />
                    </dd>
                    {figure.meaning && <dd class="meaning">{figure.meaning}</dd>}
                </div>
            ))}
        </dl>
    );
}

export function ColumnMeanings({ columns }: { columns: Column[] }) {
    const explained = columns.filter((column) => column.method ?? column.meaning);
    if (!explained.length) return null;
    return (
        <details class="meanings">
            <summary>What the figures mean</summary>
            <dl>
                {explained.map((column) => [
                    <dt>
                        {column.title} <MethodTag method={column.method} />
                    </dt>,
                    <dd>{column.meaning ?? METHODS[column.method!]}</dd>,
                ])}
            </dl>
        </details>
    );
}

export function Swatch({ colour, children }: { colour: string; children: ComponentChildren }) {
    return (
        <span class="swatch">
            <i style={{ background: colour }} />
            {children}
        </span>
    );
}

export function HeatScale({ column, maximum }: { column: Column; maximum: number }) {
    const palette = usePalette();
    return (
        <span class="swatch scale">
            {column.title} <MethodTag method={column.method} /> {formatCell(0, column)}
            <i
                style={{ background: `linear-gradient(to right, ${heat(palette, 0)}, ${heat(palette, 1)})` }}
            />
            {formatCell(maximum, column)}
        </span>
    );
}
