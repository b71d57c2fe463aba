// The report of a real recording. The witnesses are examples/spell.c and the JSON report.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { build, folder, root } from "./browser.js";
import { soon, testsOf } from "./reader.js";

const run = (program, ...words) =>
    execFileSync(program, words, { cwd: folder, stdio: "pipe", maxBuffer: Infinity });
const sonde = (...words) => run(join(build, "sonde"), ...words);

run("cc", "-O2", "-g", join(root, "examples/spell.c"), "-o", "spell");
sonde("hotspot", "--output", "recording", "--", "./spell");
sonde("report", "-i", "recording", "--format", "html", "--output-file", "spell.html");
const { tables } = JSON.parse(sonde("report", "-i", "recording", "--format", "json"));

const path = join(folder, "spell.html");
const spell = testsOf(pathToFileURL(path).href);
const percent = (share) => `${(share * 100).toFixed(1)}%`;
const rowOf = (name) => tables.functions.rows.find((row) => row.function === name);

test("an ordinary report is under 1 MB", () => assert.ok(statSync(path).size < 1e6));

spell("every page of a real report draws", "", async (reader) => {
    await reader.visitEveryPage(async (title) =>
        assert.doesNotMatch((await reader.texts("main"))[0], /\bNaN\b|undefined|has no rows/, title),
    );
});

spell("the hottest function leads to its caller, source and assembly", "", async (reader) => {
    const { self_share, total_share } = rowOf("edit_distance");
    await reader.sees(
        ".body .row",
        new RegExp(`^${percent(self_share)} ${percent(total_share)} .*edit_distance`),
    );
    await reader.click("link", "edit_distance");
    await reader.sees(
        "[aria-label=Callers] .body .row",
        new RegExp(`^${percent(total_share)} .* distance_to_closest`),
    );

    await reader.seesSelected(/row\[j|letters\[|j <= b->length|diagonal/);
    await reader.sees(".pane:last-child h3", "Assembly of distance_to_closest, which inlines it");

    await reader.click("link", "distance_to_closest");
    await soon(() => reader.texts("[aria-label=Callers] a"), ["correct_queries", "check_titles"]);
});

spell("the flame graph agrees with the table of functions", "table=stacks", async (reader) => {
    const { self_share, total_share } = rowOf("edit_distance");
    await reader.search("edit_distance");
    await reader.sees("main output", `Stacks with a match: ${percent(total_share)}`);
    await reader.click("button", "Inverted");
    await reader.seesFrame(1, 0.01, new RegExp(`^edit_distance .* On this path ${percent(self_share)}`));
});

sonde("memory", "-P", "50", "--output", "memory", "--", "sleep", "0.3");
sonde("report", "-i", "memory", "--format", "html", "--output-file", "memory.html");
const memory = testsOf(pathToFileURL(join(folder, "memory.html")).href);

memory("a table and its history share a page", "table=paging", async (reader) => {
    await reader.click("button", "Over time");
    await reader.sees(".chart figcaption", /^Available/);
    await reader.sees("nav [aria-current]", "The machine's paging");
    assert.doesNotMatch((await reader.texts("nav"))[0], /over time/);
});
