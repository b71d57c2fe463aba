import { useMemo } from "preact/hooks";
import { Calls } from "../../model/calls";
import { formatNumber } from "../../model/format";
import { followRoute, invertedFrames, routeToRow, topDownFrames } from "../../model/frames";
import type { Table } from "../../model/report";
import { searchTest } from "../../model/rows";
import { ResetZoom, Search, Switch, Toolbar } from "../../ui/controls";
import { MethodTag, Swatch } from "../../ui/figures";
import { useNavigation } from "../../ui/place";
import { usePalette } from "../../ui/theme";
import { colourByChange, colourByModule } from "./colours";
import { FlameGraph } from "./FlameGraph";

export function FlameView({ table }: { table: Table }) {
    const { place, go, adjust } = useNavigation();
    const palette = usePalette();
    const { zoom, row, search } = place;
    const inverted = Boolean(place.inverted);

    const calls = Calls.of(table);
    const measure = calls.compares && place.measure !== "before" ? 1 : 0;
    const widths = calls.measures[measure];
    const top = useMemo(() => (inverted ? invertedFrames : topDownFrames)(calls), [calls, inverted]);
    const zoomed = useMemo(
        () =>
            followRoute(
                top,
                zoom?.split(".").map(Number) ?? (row && !inverted ? routeToRow(calls, Number(row)) : []),
            ),
        [calls, top, inverted, zoom, row],
    );
    const { colourOf, legend } = useMemo(
        () => (calls.compares ? colourByChange(calls, inverted, palette) : colourByModule(calls, palette)),
        [calls, inverted, palette],
    );
    const isMatch = useMemo(() => (search ? searchTest(table, search) : undefined), [table, search]);
    const matched = useMemo(() => isMatch && calls.through(isMatch)[measure], [calls, isMatch, measure]);

    const status =
        matched === undefined || !widths
            ? ""
            : Number.isNaN(matched)
              ? "No match"
              : `Stacks with a match: ${formatNumber(matched, widths.unit)}`;
    return (
        <>
            <Toolbar status={status}>
                <Search label="Search functions" />
                <Switch
                    label="Direction"
                    options={["Top down", "Inverted"]}
                    chosen={Number(inverted)}
                    onChoose={(index) =>
                        go({ inverted: index ? "1" : undefined, zoom: undefined, row: undefined })
                    }
                />
                {calls.compares && (
                    <Switch
                        label="Widths"
                        options={["Widths before", "Widths after"]}
                        chosen={measure}
                        onChoose={(index) => adjust({ measure: index ? undefined : "before" })}
                    />
                )}
                <ResetZoom />
            </Toolbar>
            <div class="legend">
                <span>
                    Width: {widths?.title} <MethodTag method={widths?.method} />
                </span>
                {legend.map(([label, colour]) => (
                    <Swatch colour={colour}>{label}</Swatch>
                ))}
            </div>
            <FlameGraph
                calls={calls}
                inverted={inverted}
                zoomed={zoomed}
                measure={measure}
                colourOf={colourOf}
                isMatch={isMatch}
                onZoom={(route) => go({ zoom: route.join(".") || undefined, row: undefined })}
            />
        </>
    );
}
