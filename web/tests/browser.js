// Reports, and a real Chromium to open them in. CHROMIUM names the browser if it is not on PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath, pathToFileURL, URL } from "node:url";
import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const build = resolve(root, process.env.SONDE_BUILD ?? "build");
export const folder = mkdtempSync(join(tmpdir(), "sonde-web-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** The URL of what tests/web/sample_report.c writes. */
export function sampleReport(...words) {
    const path = join(folder, `${words.join("-")}.html`);
    writeFileSync(path, execFileSync(join(build, "tests/web/sample_report"), words, { maxBuffer: Infinity }));
    return pathToFileURL(path).href;
}

export function launch() {
    return chromium.launch({
        executablePath:
            process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
        // No name resolves, so that the browser itself calls nobody but a test's server.
        args: [
            "--disable-gpu",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ],
        // Users' browsers limit how often a page may change its URL.
        ignoreDefaultArgs: ["--disable-ipc-flooding-protection"],
    });
}
