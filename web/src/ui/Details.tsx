// All about one row or frame: in a tip, or on the line under a view.
import { formatCell } from "../model/format";
import type { Figure } from "./figures";

/** The first figure is the heading. */
export function Details({ figures }: { figures: Figure[] }) {
    const shown = figures.filter((figure, index) => index === 0 || figure.value !== null || figure.method);
    return (
        <dl class="details">
            {shown.map((figure) => (
                <div>
                    <dt>{figure.title}</dt>
                    <dd>{formatCell(figure.value, figure)}</dd>
                </div>
            ))}
        </dl>
    );
}
