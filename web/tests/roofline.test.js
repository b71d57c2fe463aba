// The chart of a real recording, and of a comparison. The witness is examples/matrix/matrix.c.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, folder, root } from "./browser.js";
import { soon, testsOf } from "./reader.js";

const run = (program, ...words) => execFileSync(program, words, { cwd: folder, stdio: "pipe" });
const sonde = (...words) => run(join(build, "sonde"), ...words);
const html = (name, ...words) => {
    sonde(...words, "--format", "html", "--output-file", name);
    return testsOf(pathToFileURL(join(folder, name)).href);
};

// Roofs that are made up take no time to measure.
sonde("system", "--output", "roofs", "--", "true");
const path = join(
    folder,
    "roofs",
    readdirSync(join(folder, "roofs")).find((name) => name.endsWith(".ses")),
);
const session = JSON.parse(readFileSync(path));
const one = { fp64: { per_s: 2e11 }, l1: { per_s: 8e11 }, dram: { per_s: 4e10 } };
session.details.roofs = { threads: 1, one, all: one };
writeFileSync(path, JSON.stringify(session));

const roofline = ["roofline", "--method", "translator", "--no-cache-model", "--roofs", "roofs", "-f", "4000"];
for (const level of ["-O1", "-O3"]) {
    run("cc", level, "-g", join(root, "examples/matrix/matrix.c"), "-o", "matrix");
    sonde(...roofline, "--output", level.slice(1), "--", "./matrix", "336");
}
const chart = html("chart.html", "report", "-i", "O3");
const change = html("change.html", "diff", "O1", "O3");

chart("the chart has labelled roofs, and a loop leads to its line", "", async (reader) => {
    const labels = (await reader.page.locator(".roofline text").allTextContents()).join(" ");
    for (const roof of [/FP64\D+200/, /L1\D+800/, /DRAM\D+40/]) assert.match(labels, roof);
    await reader.page.getByText("Loops", { exact: true }).last().click();
    await reader.page.locator(".point.loop[aria-label^=ordered] circle").first().dispatchEvent("click");
    await reader.seesSelected(/for \(size_t j = 0; j < n; j\+\+\)/);
});

change("a comparison has arrows", "", async (reader) => {
    await soon(async () => (await reader.page.locator(".roofline .arrow").count()) > 0, true);
    await reader.visitEveryPage(async (title) =>
        assert.doesNotMatch((await reader.texts("main"))[0], /\bNaN\b|undefined/, title),
    );
});
