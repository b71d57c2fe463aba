const PATHS = {
    sonde: "M1 9h3l2-6.5 3.5 11L11.5 9H15",
    overview: "M2 2h5v5H2zM9 2h5v5H9zM2 9h5v5H2zM9 9h5v5H9z",
    information: "M8 1.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13M8 7.5V11M8 5v.1",
    theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5h5M8 8h6M8 11h5",
    add: "M8 3v10M3 8h10",
    import: "M8 10V2M5 5l3-3 3 3M2.5 10v3.5h11V10",
    compare: "M2 5h11M10.5 2.5 13 5l-2.5 2.5M14 11H3M5.5 8.5 3 11l2.5 2.5",
    filter: "M2 3h12L9.5 8.5V13l-3-1.5v-3z",
    table: "M2 3h12v10H2zM2 6.5h12M6.5 3v10",
    tree: "M2 3h8M4 3v10h3M4 8h3M9.5 8H14M9.5 13H14",
    flame: "M2 3h12M2 6.5h7M11.5 6.5H14M2 10h5M2 13.5h2",
    series: "M2 2v12h12M4.5 10.5l3-4 2.5 2L14 4",
    matrix: "M2 2h12v12H2zM2 6h12M2 10h12M6 2v12M10 2v12",
    timeline: "M2 4h6M11 4h3M5 8h7M2 12h2M7 12h7",
    roofline: "M2 2v12h12M2 11l6-7h6M8.5 10v.1M11.5 7.5v.1",
    listing: "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9 3 7 13",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
    return (
        <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
            <path d={PATHS[name]} />
        </svg>
    );
}
