// A reader at a browser. Each test has a new page, and fails if that page logs an error or loads anything.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "./browser.js";

const PATIENCE_MS = 20_000;
const LEVEL_HEIGHT = 20;

let launched;
after(async () => (await launched)?.close());

export async function newPage(options) {
    const page = await (await (launched ??= launch())).newPage(options);
    page.setDefaultTimeout(PATIENCE_MS);
    return page;
}

/** Tries until `read` gives what is expected, as the page draws a moment after an input. */
export async function soon(read, expected) {
    const check = expected instanceof RegExp ? assert.match : assert.deepEqual;
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
        try {
            return check(await read(), expected);
        } catch (error) {
            if (Date.now() > deadline) throw error;
        }
    }
}

export class Reader {
    constructor(page, url) {
        this.page = page;
        this.url = url;
    }

    /** Loads the page anew, as for someone who was sent the link. */
    async open(hash) {
        await this.page.goto("about:blank");
        await this.page.goto(`${this.url}#${hash}`);
        await this.page.waitForSelector("main");
    }

    async reopen() {
        await this.open(await this.page.evaluate("location.hash.slice(1)"));
    }

    async visitEveryPage(visit) {
        for (const link of await this.page.locator("nav a").all()) {
            await link.click();
            await soon(() => link.getAttribute("aria-current"), "page");
            await visit(await link.getAttribute("title"));
        }
    }

    async press(...keys) {
        for (const key of keys) await this.page.keyboard.press(key);
    }

    click(role, name) {
        return this.page.getByRole(role, { name }).first().click();
    }

    search(text) {
        return this.page.getByRole("searchbox").fill(text);
    }

    async texts(selector) {
        const texts = await this.page.locator(selector).allInnerTexts();
        return texts.map((text) => text.replace(/\s+/g, " ").trim());
    }

    /** The text of the first element that matches. */
    sees(selector, expected) {
        return soon(async () => (await this.texts(selector))[0] ?? "", expected);
    }

    rows(grid) {
        return this.texts(`.grid[aria-label="${grid}"] .body .row`);
    }

    seesRows(grid, expected) {
        return soon(() => this.rows(grid), expected);
    }

    seesSelected(expected) {
        return this.sees(".row[aria-selected=true]", expected);
    }

    /** Moves the pointer to a share of an element's width, and some pixels down it. */
    async point(selector, share, down) {
        const { x, y, width } = await this.page.locator(selector).first().boundingBox();
        await this.page.mouse.move(x + share * width, y + down, { steps: 2 });
    }

    async drag(selector, from, to, down) {
        await this.point(selector, from, down);
        await this.page.mouse.down();
        await this.point(selector, to, down);
        await this.page.mouse.up();
    }

    /** Level 0 of a flame graph is the frame that spans all stacks. */
    pointAtFrame(level, share) {
        return this.point("canvas", share, (level + 0.5) * LEVEL_HEIGHT);
    }

    async seesFrame(level, share, expected) {
        await this.pointAtFrame(level, share);
        await this.sees(".tip", expected);
    }

    async clickFrame(level, share) {
        await this.pointAtFrame(level, share);
        await this.page.mouse.down();
        await this.page.mouse.up();
    }

    /** Red, green, blue and alpha. */
    pixel(share, down) {
        return this.page
            .locator("canvas")
            .evaluate(
                (canvas, [share, down]) => [
                    ...canvas.getContext("2d").getImageData(share * canvas.width, down, 1, 1).data,
                ],
                [share, down],
            );
    }

    frameColour(level, share) {
        return this.pixel(share, level * LEVEL_HEIGHT + 1);
    }
}

/** A function that declares tests of one report: `(title, hash, body, pageOptions)`. */
export function testsOf(url) {
    return (title, hash, body, options) =>
        test(title, async () => {
            const page = await newPage({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
            const faults = [];
            page.on("pageerror", (error) => faults.push(error.stack));
            page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
            page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
            page.on(
                "request",
                (request) => request.url().split("#")[0] === url || faults.push(request.url()),
            );
            try {
                await page.goto(`${url}#${hash}`);
                await page.waitForSelector("main");
                await body(new Reader(page, url), faults);
                assert.deepEqual(faults, []);
            } finally {
                await page.close();
            }
        });
}
