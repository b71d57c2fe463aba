// Times the HTML report in Chromium and prints seconds as JSON: node bench/viewer.mjs STACKS ROUNDS
// Each time ends when the browser has drawn the result.
import process from "node:process";
import { launch, sampleReport } from "../web/tests/browser.js";

const [stacks = "100000", rounds = "3"] = process.argv.slice(2);
const url = sampleReport("stacks", stacks);
const LEVEL_HEIGHT = 20;
const ZOOMS = 10;

/** Runs in the page. `drawn` gives the time from the navigation, or the last input, to the next frame's end. */
function installStopwatch() {
    const { addEventListener, document, MutationObserver, performance, requestAnimationFrame, setTimeout } =
        globalThis;
    const afterChange = (started_ms, isReady) =>
        new Promise((resolve) => {
            const observer = new MutationObserver(() => {
                if (!isReady()) return;
                observer.disconnect();
                requestAnimationFrame(() =>
                    setTimeout(() => resolve((performance.now() - started_ms) / 1000)),
                );
            });
            observer.observe(document, {
                subtree: true,
                childList: true,
                attributes: true,
                characterData: true,
            });
        });
    globalThis.drawn = afterChange(0, () => document.querySelector("canvas:not([width='0']), .body .row"));
    for (const type of ["pointerup", "input"])
        addEventListener(
            type,
            (event) => (globalThis.drawn = afterChange(event.timeStamp, () => true)),
            true,
        );
}

async function timeRound(record) {
    const browser = await launch();
    const open = async (hash) => {
        const page = await browser.newPage({ viewport: { width: 1600, height: 900 } });
        await page.addInitScript(installStopwatch);
        await page.goto(`${url}#${hash}`);
        return page;
    };
    let page;
    const time = async (name, act) => {
        await act();
        record(name, await page.evaluate("drawn"));
    };

    await time("overview", async () => (page = await open("")));
    await time("function", () => page.locator("a.function").first().click());
    await page.close();

    await time("flame", async () => (page = await open("table=stacks")));
    const { x, y, width } = await page.locator("canvas").boundingBox();
    for (let zoom = 1; zoom <= ZOOMS; zoom++) {
        const before = page.url();
        // The left edge holds the widest frames, so these zooms keep the most stacks in view.
        await time("zoom", () => page.mouse.click(x + width / 100, y + (3 * zoom + 0.5) * LEVEL_HEIGHT));
        await page.waitForURL((now) => now.href !== before);
    }
    await time("zoom", () => page.getByRole("button", { name: "Reset zoom" }).click());
    await time("search", () => page.getByRole("searchbox").fill("Stage12"));
    await time("invert", () => page.getByRole("button", { name: "Inverted" }).click());
    await browser.close();
}

const times = {};
for (let round = 0; round < Number(rounds); round++)
    await timeRound((name, seconds) => (times[name] ??= []).push(seconds));
process.stdout.write(`${JSON.stringify(times)}\n`);
