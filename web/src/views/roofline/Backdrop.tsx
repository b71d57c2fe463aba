// What the points are drawn on: the axes and the roofs.
import { formatNumber, formatTick } from "../../model/format";
import { decadesOf, slopeOf, type Scales } from "./layout";
import { colourOf, type Roof, type Spot } from "./scene";

const LABEL_HEIGHT = 15;

export function Line({ from, to, ...rest }: { from: Spot; to: Spot; class?: string; "marker-end"?: string }) {
    return <line x1={from.x} y1={from.y} x2={to.x} y2={to.y} {...rest} />;
}

export function Axes({ scales: { low, high, place } }: { scales: Scales }) {
    const [start, end] = [place(low), place(high)];
    return (
        <g class="axes">
            {decadesOf(low.x, high.x).map((x) => [
                <Line from={place({ x, y: low.y })} to={place({ x, y: high.y })} />,
                <text x={place({ x, y: low.y }).x} y={start.y + 16} text-anchor="middle">
                    {Number(x.toPrecision(1))}
                </text>,
            ])}
            {decadesOf(low.y, high.y).map((y) => [
                <Line from={place({ x: low.x, y })} to={place({ x: high.x, y })} />,
                <text x={start.x - 6} y={place({ x: low.x, y }).y + 4} text-anchor="end">
                    {formatTick(y, "flops_per_second")}
                </text>,
            ])}
            <path d={`M${start.x} ${end.y}V${start.y}H${end.x}`} />
            <text x={(start.x + end.x) / 2} y={start.y + 34} text-anchor="middle">
                FLOPs for each byte
            </text>
        </g>
    );
}

/** Its label is at its foot, as tuned code crowds the top. */
function SlopingRoof({ roof, scales }: { roof: Roof; scales: Scales }) {
    const [from, to] = slopeOf(scales, roof.rate);
    const mixed = slopeOf(scales, roof.mixedRate);
    const band = roof.mixedRate > roof.rate ? [to, from, { x: mixed[0].x, y: from.y }, ...mixed] : [];
    const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    return (
        <g class="roof" style={{ color: colourOf(roof.id) }}>
            <polygon points={band.map(({ x, y }) => `${x},${y}`).join(" ")} />
            <Line from={from} to={to} />
            <text transform={`translate(${from.x} ${from.y}) rotate(${degrees})`} x={16} y={-5}>
                {roof.name}: {formatNumber(roof.rate, "bytes_per_second")}
            </text>
        </g>
    );
}

/** Of level roofs that are too close for a label each, the lower has its label under it. */
export function Roofs({ roofs, scales }: { roofs: Roof[]; scales: Scales }) {
    const { low, high, widest, place } = scales;
    const levels = roofs.filter(({ slopes }) => !slopes).sort((a, b) => b.rate - a.rate);
    let lastLabelY = -Infinity;
    return (
        <>
            {levels.map(({ id, name, rate }) => {
                const to = place({ x: high.x, y: rate });
                lastLabelY =
                    to.y - 5 >= lastLabelY + LABEL_HEIGHT
                        ? to.y - 5
                        : Math.max(to.y, lastLabelY) + LABEL_HEIGHT;
                return (
                    <g class={id.includes("_") ? "roof lesser" : "roof"}>
                        <Line
                            from={place({ x: widest ? Math.max(low.x, rate / widest) : low.x, y: rate })}
                            to={to}
                        />
                        <text x={to.x} y={lastLabelY} text-anchor="end">
                            {name}: {formatNumber(rate, "flops_per_second")}
                        </text>
                    </g>
                );
            })}
            {roofs.map((roof) => roof.slopes && <SlopingRoof roof={roof} scales={scales} />)}
        </>
    );
}
