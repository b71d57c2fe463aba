// What holds on every page: safety, links, the keyboard and themes. The figures are in sample_report.c.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL, URL } from "node:url";
import { folder, sampleReport } from "./browser.js";
import { soon, testsOf } from "./reader.js";

const MARKUP = `</script><!--<img src=x onerror=alert(1)>&amp;"'`;
const url = sampleReport("views");
const views = testsOf(url);

views("markup in names, notes, commands and source stays text", "", async (reader) => {
    assert.equal(await reader.page.title(), `Sample </title>${MARKUP} - Sonde`);
    const showing = [];
    await reader.visitEveryPage(async (title) => {
        if ((await reader.texts("main"))[0].includes(MARKUP)) showing.push(title);
        assert.equal(await reader.page.locator("img").count(), 0);
    });
    assert.deepEqual(showing, ["Overview", "Functions", "Paths", "Source & Assembly", "Task information"]);

    await reader.open("table=functions");
    await reader.click("link", MARKUP);
    await reader.sees("main h2", MARKUP);
    await reader.reopen();
    await reader.sees("main h2", MARKUP);
});

views("the page may run no other script and load nothing", "", async ({ page }, faults) => {
    await page.evaluate(`
        document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }));
        document.body.append(Object.assign(new Image(), { src: "data:," }));`);
    await soon(() => faults.filter((fault) => fault.includes("Content Security Policy")).length, 2);
    assert.equal(await page.evaluate("window.ran"), undefined);
    faults.length = 0;
});

views("a damaged file says so", "", async (reader, faults) => {
    const path = join(folder, "damaged.html");
    writeFileSync(path, readFileSync(new URL(url), "utf8").replace(/.{8}(?=<\/script>\n<script>)/, ""));
    await reader.page.goto(pathToFileURL(path).href);
    await reader.sees("body", /the file is damaged/);
    faults.length = 0;
});

views("findings come first, and lead to their evidence", "", async (reader) => {
    await reader.sees("main h2", "Findings");
    await reader.sees(".finding", /^HIGH Strided access multiply at app.c:12 .* Swap the loops.$/);
    await reader.click("link", "Evidence: Functions");
    await reader.seesSelected("50.0% multiply app");
    await reader.page.goBack();
    await reader.click("link", "Evidence: Flame graph");
    await reader.sees(".selection", "solve Total 30.0% Total time 3.00 s");
    await reader.page.goBack();
    await reader.click("link", "Evidence: Task information");
    await reader.sees(".figures", `Command ./app ${MARKUP} Ended because workload exited`);
});

views("each figure has its method and meaning, and missing is not 0", "", async (reader) => {
    assert.deepEqual(await reader.texts(".cards > div"), [
        "Elapsed counted 10.0 s By the clock.",
        "Instructions per cycle sampled missing The meaning of ipc.",
        "Moved modelled 1.50 GiB",
    ]);
    await reader.sees(".figures", "Lost samples 0 sampled The meaning of lost_samples.");
    await reader.open("table=functions");
    await reader.sees("[role=columnheader]", "Self sampled");
    await reader.page.getByText("What the figures mean").click();
    await reader.sees(".meanings dl", /^Self sampled The meaning of self_share\./);
});

views("a link keeps the search, order, columns and row", "table=functions", async (reader) => {
    await reader.search("copy");
    await reader.click("button", "Self");
    await reader.click("button", "Self");
    await reader.click("checkbox", "All columns");
    await reader.page.getByText("8.0%").click();
    await reader.reopen();
    await reader.seesRows("Functions", [
        "2.0% 200 copy (double) app (double)",
        "8.0% 800 copy (int) app (int)",
    ]);
    await reader.seesSelected(/^8.0%/);
});

views("an interval has its own tables, and links stay in it", "table=functions", async (reader) => {
    await reader.click("button", "0 s to 5 s");
    await reader.seesRows("Functions", ["75.0% multiply app"]);
    await reader.click("link", "multiply");
    await reader.reopen();
    await reader.sees(".cards .value", "75.0%");
});

views("a mangled link still shows its page", "", async (reader) => {
    const tables = await reader.page
        .locator("nav a[href*=table]")
        .evaluateAll((links) => links.map((link) => link.hash));
    for (const table of tables)
        for (const value of ["constructor", "-1", "1e9", "0.99.x", "1_1.0000000000000002", "9e7_9e7", "%"]) {
            const parts = ["row", "zoom", "sort", "measure", "code", "interval"].map(
                (key) => `${key}=${value}`,
            );
            await reader.page.evaluate(`location.hash = "${table}&${parts.join("&")}"`);
            await reader.page.waitForSelector(`nav a[aria-current][href$="${table.slice(1)}"]`);
        }
    await reader.open("table=gone");
    await reader.sees("main", "This report has no table “gone”.");
});

views("the keyboard alone reaches a function's code", "", async (reader) => {
    await reader.press("]");
    await reader.sees("main h2", "Functions");
    await reader.press("End");
    await reader.seesSelected(/kernel, not sampled/);
    await reader.press("/");
    await reader.page.keyboard.type("mul]");
    await reader.sees("main output", "0 of 9 rows");
    await reader.press("Backspace", "Enter", "ArrowDown");
    await reader.seesSelected("50.0% multiply app");
    await reader.press("Enter");
    await reader.sees("main h2", "multiply");
    await reader.press("ArrowUp");
    await reader.seesSelected(/^10.0% 11 for/);
    await reader.press("[");
    await reader.sees("main h2", "Findings");
});

views(
    "the page follows the system's theme until it is switched",
    "table=stacks",
    async (reader) => {
        const isDark = async () => (await reader.frameColour(0, 0.9))[0] < 128;
        const scheme = () => reader.page.evaluate("getComputedStyle(document.body).colorScheme");
        await soon(async () => [await scheme(), await isDark()], ["dark", true]);
        await reader.click("button", "Light theme");
        await soon(async () => [await scheme(), await isDark()], ["light", false]);
    },
    { colorScheme: "dark" },
);

views(
    "on a phone, only widgets scroll sideways",
    "",
    (reader) =>
        reader.visitEveryPage(async (title) => {
            const spill = await reader.page
                .locator("html, main")
                .evaluateAll((all) => all.map((element) => element.scrollWidth - element.clientWidth));
            assert.deepEqual(spill, [0, 0], title);
        }),
    { viewport: { width: 375, height: 700 } },
);

testsOf(sampleReport("empty"))("a table with no rows says so, whatever its view", "", async (reader) => {
    const saying = [];
    await reader.visitEveryPage(async (title) => {
        if ((await reader.texts(".empty"))[0] === "This table has no rows.") saying.push(title);
    });
    assert.deepEqual(saying, ["table", "tree", "flame", "series", "matrix", "timeline", "listing"]);
});

const large = testsOf(sampleReport("stacks", "20000"));

large("a long table has few rows in the page, and reaches its last", "table=functions", async (reader) => {
    await reader.page.locator(".grid").press("End");
    await reader.seesSelected("1 engine::Stage19999<…>::run libpart1.so");
    assert.ok((await reader.rows("Functions")).length < 100);
});

large("a held key outlasts the browser's limit on changes of URL", "table=functions", async (reader) => {
    await reader.page.locator(".grid").evaluate(async (grid) => {
        for (let count = 0; count < 300; count++)
            await grid.dispatchEvent(new globalThis.KeyboardEvent("keydown", { key: "ArrowDown" }));
    });
    await reader.seesSelected(/Stage299</);
    await soon(() => reader.page.url(), /row=299$/);
});
