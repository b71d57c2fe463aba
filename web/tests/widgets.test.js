// One widget for each view. The expected figures are sums of those in tests/web/sample_report.c.
import assert from "node:assert/strict";
import { sampleReport } from "./browser.js";
import { soon, testsOf } from "./reader.js";

const views = testsOf(sampleReport("views"));
const inlined = testsOf(sampleReport("inlined"));
const diff = testsOf(sampleReport("diff"));

views("table: missing sorts last both ways, and is not 0", "table=functions", async (reader) => {
    const shares = () => reader.texts(".body .row > :first-child");
    const falling = ["50.0%", "10.0%", "10.0%", "8.0%", "5.0%", "5.0%", "2.0%", "0.0%"];
    await reader.click("button", "Self");
    await soon(shares, [...falling, "–"]);
    await reader.click("button", "Self");
    await soon(shares, [...falling.reverse(), "–"]);
});

views("table: a long name is short, but is searched and shown whole", "table=functions", async (reader) => {
    await reader.search("_select1st");
    await reader.seesRows("Functions", ["5.0% std::_Hashtable<…>::_M_find_before_node libstdc++.so.6"]);
    await reader.page.getByText("5.0%").click();
    await reader.sees(".selection", /std::__detail::_Select1st.* Module \/lib\/libstdc\+\+.so.6$/);
});

views("tree: folds by keyboard, and a search opens the way", "table=tree", async (reader) => {
    const labels = () => reader.texts(".branch");
    await reader.page.locator(".grid").focus();
    await reader.press("End");
    await reader.seesSelected("DRAM Bound –");
    await reader.press("ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowLeft");
    await soon(labels, ["Retiring", "Backend Bound"]);
    await reader.press("ArrowRight");
    await reader.click("button", "Share");
    await soon(labels, ["Backend Bound", "Memory Bound", "Core Bound", "Retiring"]);
    await reader.search("dram");
    await soon(labels, ["Backend Bound", "Memory Bound", "DRAM Bound"]);
});

views("flame: widths are shares", "table=stacks", async (reader) => {
    await reader.seesFrame(1, 0.89, /^main .*Total 90.0% Total time 9.00 s/);
    await reader.seesFrame(1, 0.91, /^\[kernel, not sampled\] Total 10.0%/);
    await reader.seesFrame(3, 0.39, /^solve .*Total 40.0%/);
    await reader.seesFrame(3, 0.41, /^multiply .*Total 20.0%/);
    assert.equal((await reader.frameColour(5, 0.29))[3], 255);
    assert.equal((await reader.frameColour(5, 0.31))[3], 0);
});

views("flame: a zoom is kept by its link, and undone by going back", "table=stacks", async (reader) => {
    await reader.clickFrame(2, 0.3);
    await reader.seesFrame(3, 0.99, /^multiply .*Total 20.0%/);
    await reader.page.goBack();
    await reader.sees(".selection", /^All stacks Total 100.0%/);
    await reader.page.goForward();
    await reader.reopen();
    await reader.sees(".selection", /^solve Total 60.0%/);
    await reader.clickFrame(2, 0.5);
    await reader.sees("main h2", "solve");
});

views("flame: the keyboard moves, zooms and resets", "table=stacks", async (reader) => {
    await reader.page.locator(".surface").focus();
    await reader.press("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight", "Enter");
    await reader.seesFrame(2, 0.1, /^copy .*Total 8.0%/);
    await reader.press("Escape");
    await reader.seesFrame(2, 0.11, /^solve /);
});

views("flame: a search counts a recursive stack once", "table=stacks", async (reader) => {
    await reader.search("solve");
    await reader.sees("main output", "Stacks with a match: 60.0%");
    assert.equal((await reader.frameColour(2, 0.3))[3], 255);
    assert.ok((await reader.frameColour(1, 0.3))[3] < 128);
    await reader.search("absent");
    await reader.sees("main output", "No match");
});

views("flame: inverted, it sums a function's own time over its callers", "table=stacks", async (reader) => {
    await reader.click("button", "Inverted");
    await reader.seesFrame(1, 0.49, /^multiply .*On this path 50.0% Time 5.00 s/);
    await reader.seesFrame(3, 0.29, /^solve .*On this path 30.0%/);
    await reader.seesFrame(3, 0.31, /^main .*On this path 20.0%/);
    await reader.click("button", "Table");
    await reader.sees(".body .row", "main app 90.0% 9.00 s");
});

views(
    "function: callers and callees count a recursive stack once",
    "page=function&function=solve",
    async (reader) => {
        await reader.seesRows("Callers", ["60.0% 6.00 s main app", "40.0% 4.00 s solve app"]);
        await reader.seesRows("Callees", ["50.0% 5.00 s multiply app", "40.0% 4.00 s solve app"]);
        await reader.click("link", "Find in the flame graph");
        await reader.sees("main output", "Stacks with a match: 60.0%");
    },
);

views("function: overloads stay apart", "table=functions", async (reader) => {
    await reader.click("link", "copy (int)");
    await reader.seesRows("Callers", ["8.0% 800 ms main app"]);
});

views("listing: a line marks its instructions, and the reverse", "table=source", async (reader) => {
    const marked = (grid) => () => reader.texts(`[aria-label=${grid}] .linked`);
    await soon(marked("Assembly"), ["30.0% 12 1004 mulsd xmm1, [rdx]", "10.0% 12 100c addsd xmm0, xmm1"]);
    await reader.page.getByText("add rax, 8").click();
    await reader.reopen();
    await soon(marked("Source"), ["10.0% 11 for (int k = 0; k < n; k++)"]);

    const heats = await reader.page
        .locator("[aria-label=Source] .body .row")
        .evaluateAll((rows) => rows.map((row) => Number(row.style.getPropertyValue("--heat"))));
    assert.deepEqual(heats, [0, Math.sqrt(0.1 / 0.4), 1]);
});

inlined(
    "listing: an inlined function has its host's instructions",
    "page=function&function=multiply",
    async (reader) => {
        const marked = (kind) => () => reader.texts(`[aria-label=Assembly] .${kind}`);
        await soon(marked("linked"), ["50.0% 3 90"]);
        await soon(marked("gap"), ["50.0% 3 90"]);
        await reader.open("page=function&function=solve");
        await soon(marked("linked"), ["20 10", "50.0% 20 90"]);
    },
);

views("series: gives the values under the pointer, and zooms", "table=traffic", async (reader) => {
    const values = () => reader.texts(".u-value");
    await reader.point(".u-over", 0.2, 50);
    await soon(values, ["2.00 s", "2.00 MiB", "3.00 MiB"]);
    await reader.drag(".u-over", 0.4, 0.62, 50);
    await reader.reopen();
    await reader.point(".u-over", 0.9, 50);
    await soon(values, ["6.00 s", "6.00 MiB", "3.00 MiB"]);
    await reader.point(".u-over", 0.5, 50);
    await soon(values, ["5.00 s", "5.00 MiB", "–"]);
});

views(
    "series: a filter narrows the chart and the table, and is in the link",
    "table=traffic",
    async (reader) => {
        await reader.page.getByRole("combobox", { name: "Node" }).selectOption({ label: "1" });
        await reader.reopen();
        await soon(() => reader.texts(".u-label"), ["Time", "Node 1"]);
        await reader.click("button", "Table");
        await reader.sees(".toolbar output", "11 of 22 rows");
    },
);

views("table: misses are in percent or MPKI", "table=misses", async (reader) => {
    await reader.seesRows("Misses", ["L1D 5.0%"]);
    await reader.click("button", "MPKI");
    await reader.seesRows("Misses", ["L1D 12.5"]);
});

views("table: a row may name its unit", "table=metrics", (reader) =>
    reader.seesRows("Metrics", ["power 85.0 W", "busy 50.0%"]),
);

views("series: each unit that rows name has a chart", "table=metric_series", async (reader) => {
    await soon(() => reader.texts(".u-label"), ["Time", "power", "Time", "busy"]);
    await reader.point(".u-over", 0.1, 50);
    await soon(async () => (await reader.texts(".u-value"))[1], "85.0 W");
});

views("series: switches to a table", "table=usage", async (reader) => {
    await reader.click("button", "Table");
    await reader.seesRows("Usage", ["0 s 1.00", "1.00 s 0", "2.00 s –"]);
});

views("matrix: cells are in numeric order, and absent ones are missing", "table=matrix", async (reader) => {
    await reader.sees(".selection", "Source 0 → Target 0 Messages –");
    await reader.page.locator(".surface").focus();
    await reader.press("ArrowDown", "ArrowDown", "ArrowRight");
    await reader.sees(".selection", "Source 2 → Target 1 Messages 201");
    await reader.open("table=matrix&row=0");
    await reader.sees(".selection", "Source 11 → Target 0 Messages 1,100");
});

views("timeline: moves by keyboard, zooms and searches", "table=states", async (reader) => {
    await reader.page.locator(".surface").focus();
    await reader.press("ArrowRight", "ArrowRight", "ArrowDown");
    await reader.sees(".selection", "Thread __proto__ Start 2.00 s End 3.00 s State running");
    await reader.drag("canvas", 0.93, 0.97, 40);
    await reader.reopen();
    await reader.point("canvas", 0.3, 40);
    await reader.sees(".tip", /^worker Start 9.00 s/);
    await reader.search("proto");
    await reader.sees("main output", "1 lane");
});

views("timeline: busy, idle and missing look different", "table=activity", async (reader) => {
    const colours = new Set();
    for (const [share, busy] of [
        [0.3, "100.0%"],
        [0.6, "0.0%"],
        [0.9, "–"],
    ]) {
        await reader.point("canvas", share, 35);
        await reader.sees(".tip", new RegExp(`Busy ${busy}$`));
        colours.add(String(await reader.pixel(share, 35)));
    }
    assert.equal(colours.size, 3);
});

diff("comparison: leads with the answer, and marks noise", "", async (reader) => {
    await reader.sees("main > *", "2.0x faster; multiply fell from 8 s to 1 s.");
    await reader.seesRows("Functions", [
        "0 main app 10.0 s 5.00 s −5.00 s no",
        "1 multiply app 8.00 s 1.00 s −7.00 s no",
        "1 solve app 2.00 s 2.10 s ≈ +100 ms yes",
        "1 copy (int) app – 1.90 s +1.90 s no",
    ]);
});

diff("comparison: frames are blue if less, orange if more, else grey", "table=stacks", async (reader) => {
    const hue = async (share) => {
        const [red, , blue] = await reader.frameColour(2, share);
        return Math.abs(red - blue) < 20 ? "grey" : red > blue ? "orange" : "blue";
    };
    await soon(() => Promise.all([0.19, 0.61, 0.63].map(hue)), ["blue", "grey", "orange"]);
    await reader.click("button", "Widths before");
    await soon(() => Promise.all([0.79, 0.81].map(hue)), ["blue", "grey"]);
});
