// A field for each of an analysis's options, with its default, range and help.
import { formatTick, titleOf } from "../model/format";
import type { Option, Options } from "./api";
import { Field, TextField } from "./parts";

function rangeOf({ type, least, most }: Option): string {
    const bound = (value: number) =>
        type === "integer"
            ? value.toLocaleString("en")
            : formatTick(value, type === "time" ? "seconds" : "bytes");
    const isEndless = most === undefined || (type !== "size" && most > 1e7);
    if (isEndless) return least === undefined ? "" : ` At least ${bound(least)}.`;
    return ` From ${least === undefined ? 0 : bound(least)} to ${bound(most)}.`;
}

function hintOf(option: Option): string {
    if (option.default !== undefined) return option.default;
    if (option.type === "time") return option.in_ms ? "milliseconds" : "seconds, or as 500ms or 2m";
    return option.type === "numbers" ? "as in 0,2,8-11" : "";
}

function OptionField(props: {
    option: Option;
    value: Options[string] | undefined;
    onChange: (value: string | boolean) => void;
}) {
    const { option, value, onChange } = props;
    const label = titleOf(option.name);
    const help = `${option.help}.${rangeOf(option)}`;
    if (option.type === "flag")
        return (
            <Field label={label} help={help}>
                <input type="checkbox" checked={Boolean(value)} onChange={() => onChange(!value)} />
            </Field>
        );
    if (option.type !== "choice")
        return (
            <TextField
                {...{ label, help, onChange }}
                value={String(value ?? "")}
                placeholder={hintOf(option)}
            />
        );
    return (
        <Field label={label} help={help}>
            <select value={String(value ?? "")} onChange={(event) => onChange(event.currentTarget.value)}>
                <option value="">{option.default ? `${option.default} (default)` : "default"}</option>
                {option.placeholder
                    ?.split("|")
                    .filter((choice) => choice !== option.default || choice === value)
                    .map((choice) => (
                        <option>{choice}</option>
                    ))}
            </select>
        </Field>
    );
}

export function OptionFields(props: {
    options: Option[];
    values: Options;
    onChange: (values: Options) => void;
}) {
    const { options, values, onChange } = props;
    return (
        <div class="fields">
            {options.map((option) => (
                <OptionField
                    key={option.name}
                    option={option}
                    value={values[option.name]}
                    onChange={(value) => onChange({ ...values, [option.name]: value })}
                />
            ))}
        </div>
    );
}

/** Those of the values that are for these options, and say something. */
export function givenValues(options: Option[], values: Options): Options {
    const given = options.map(({ name }): [string, Options[string]] => {
        const value = values[name] ?? "";
        return [name, typeof value === "string" ? value.trim() : value];
    });
    return Object.fromEntries(given.filter(([, value]) => value !== "" && value !== false));
}
