// A running `sonde serve`, and a user of its page. SCREENSHOTS names a folder for a picture of each screen.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { URL } from "node:url";
import { build, folder, root } from "./browser.js";
import { newPage, Reader } from "./reader.js";

class User extends Reader {
    fill(label, text) {
        return this.page.getByLabel(label, { exact: true }).fill(text);
    }

    async choose(name) {
        const [button, link] = ["button", "link"].map((role) =>
            this.page.getByRole(role, { name, exact: true }),
        );
        await button.or(link).last().click();
    }

    async newTask(analysis, fields) {
        await this.choose("New task");
        await this.page.getByRole("radio", { name: new RegExp(`^${analysis} `) }).check();
        for (const [label, text] of Object.entries(fields)) await this.fill(label, text);
    }

    seesState(state) {
        return this.sees(".heading .badge", state);
    }

    async run(analysis, fields, state = "Finished") {
        await this.newTask(analysis, fields);
        await this.choose("Start");
        await this.seesState(state);
    }

    async look(name) {
        if (process.env.SCREENSHOTS)
            await this.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
    }
}

async function startCluster(names) {
    const words = [join(root, "tests/cluster.py"), mkdtempSync(join(folder, "cluster-")), ...names];
    const hosts = spawn("/usr/bin/python3", words, { stdio: ["pipe", "pipe", "inherit"] });
    const PATH = String(await once(hosts.stdout, "data"))
        .trim()
        .replace("PATH=", "");
    return { env: { PATH }, stop: () => hosts.stdin.end() };
}

/** A test with a server and a data folder of its own. It fails if the page throws or calls anyone else. */
export function story(title, body, { skip, nodes } = {}) {
    test(title, { skip }, async () => {
        const data = mkdtempSync(join(folder, "data-"));
        const words = ["serve", "--listen", "127.0.0.1:0", "--data", data, "--min-free", "1M", "-l", "2"];
        const cluster = nodes && (await startCluster(nodes));
        const server = spawn(join(build, "sonde"), words, {
            env: { ...process.env, ...cluster?.env },
            cwd: folder,
            stdio: ["ignore", "pipe", "inherit"],
        });
        const page = await newPage({ viewport: { width: 1400, height: 900 } });
        try {
            const url = String(await once(server.stdout, "data")).trim();
            const faults = [];
            page.on("pageerror", (error) => faults.push(error.stack));
            page.on("dialog", (dialog) => faults.push(`dialog: ${dialog.message()}`));
            page.on(
                "console",
                (message) => /Security Policy/.test(message.text()) && faults.push(message.text()),
            );
            page.on(
                "request",
                (request) =>
                    new URL(request.url()).origin === new URL(url).origin || faults.push(request.url()),
            );
            await page.goto(url);
            await body(Object.assign(new User(page, url), { server, data }));
            assert.deepEqual(faults, []);
        } finally {
            await page.close();
            server.kill();
            cluster?.stop();
        }
    });
}
