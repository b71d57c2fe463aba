// Whole stories in the page of `sonde serve`. The witnesses are the programs, and the data folder.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { describe } from "node:test";
import { build, folder, root } from "./browser.js";
import { soon } from "./reader.js";
import { story } from "./served.js";

const compile = (source, name, ...flags) =>
    execFileSync("cc", ["-O2", "-g", source, ...flags, "-o", name], { cwd: folder });

writeFileSync(
    join(folder, "app.c"),
    `static volatile long sum;
    __attribute__((noinline)) static void needless(void) { for (long i = 0; i < 3e8; i++) sum = i; }
    __attribute__((noinline)) static void useful(void) { for (long i = 0; i < 1e8; i++) sum = -i; }
    int main(int count, char **words) { if (count == 1) needless(); useful(); return !words; }`,
);
compile("app.c", "app");

// A story mostly waits, for a task or for the page to ask again.
describe("sonde serve", { concurrency: 2 }, () => {
    story("hotspots before and after a fix are compared", async (user) => {
        await user.sees("main h2", "There are no tasks yet");
        assert.doesNotMatch(user.page.url(), /token/);
        await user.look("empty");
        await user.newTask("hotspot", { Command: "./app", Name: "<i>before", Project: "tuning" });
        await user.page.getByText("More options").click();
        await user.fill("Frequency", "fast");
        await user.sees("footer .problem", /frequency takes a whole number/);
        await user.fill("Frequency", "2000");
        await user.sees("footer code", "sonde hotspot --frequency 2000 -- ./app");
        await user.sees("main :is(.caution, .able)", /^This machine can/);
        await user.look("form-options");
        await user.page.getByText("What do you want").scrollIntoViewIfNeeded();
        await user.look("form");
        await user.choose("Start");
        await user.sees(".body .row", /needless/);
        await user.look("result");
        await user.click("link", "needless");
        await user.seesSelected(/3e8/);

        await user.choose("Change and run");
        await user.fill("Command", "./app --fixed");
        await user.fill("Name", "after");
        await user.choose("Start");
        await user.sees(".body .row", /useful/);
        await user.choose("Compare with…");
        await user.look("compare-empty");
        await user.page.getByLabel(/^Before/).selectOption({ index: 2 });
        await user.sees(".body .row", /needless/);
        await user.look("compare");
        await user.page.reload();
        await user.sees(".body .row", /needless/);
        assert.deepEqual(await user.texts(".projects b"), ["after", "<i>before"]);

        await user.click("link", /^after/);
        await user.choose("Filter");
        await user.fill("To", "2ms");
        await user.look("filter");
        await user.choose("Apply");
        await user.sees(".cards", /Elapsed counted 2(\.0+)? ms/);

        await user.choose("Download");
        await user.look("download");
        const [saved] = await Promise.all([user.page.waitForEvent("download"), user.choose("Package")]);
        await saved.saveAs(join(folder, saved.suggestedFilename()));
        await user.choose("Delete");
        await user.look("delete");
        await user.choose("Delete for good");
        await soon(() => user.texts(".projects b"), ["<i>before"]);
        await user.choose("Import");
        await user.page.getByLabel("File", { exact: true }).setInputFiles(join(folder, "after.tar"));
        await user.look("import");
        await user.choose("Import the file");
        await user.sees(".body .row", /useful/);
        await user.choose("Rename");
        await user.fill("Name", "back");
        await user.fill("Project", "tuning");
        await user.press("Enter");
        await user.sees(".heading h2", "back");
        assert.deepEqual(readdirSync(join(user.data, "tuning")), ["<i>before", "back"]);
    });

    story("a run leads deeper, and a lock to its holder", async (user) => {
        compile(join(root, "tests/programs/waits.c"), "waits", "-pthread");
        await user.choose("New task");
        assert.ok(await user.page.getByRole("radio", { name: /^run / }).isChecked());
        await user.run("run", { Command: "./waits one" });
        await user.sees("main", /To go deeper/);
        await user.look("run");
        // On a busy machine the best finding may be another, and lead elsewhere.
        await user.click("link", /^Read this recording as|^Measure the same with/);
        await user.sees(":is(.narrowing, footer code)", /^as [\w-]+ ✕|^sonde .* -- \.\/waits one$/);
        await user.run("locks", { Command: "./waits one" });
        await user.sees(".body .row", /table_lock/);
        await user.look("locks");
        await user.visitEveryPage(async (title) =>
            assert.doesNotMatch((await user.texts("main"))[0], /\bNaN\b|undefined/, title),
        );
        await user.sees("main .figures", /Why collection ended workload exited/);
        await user.look("information");
    });

    story("a NUMA task shows its intervals as they come, until it is stopped", async (user) => {
        const busy = spawn("sh", ["-c", "while :; do ./app; sleep 0.3; done"], {
            cwd: folder,
            stdio: "ignore",
        });
        try {
            await user.newTask("numafast", { Duration: "2m", Interval: "500ms" });
            await user.choose("A running process");
            await user.page.getByLabel("Find a process").fill(String(busy.pid));
            await user.page.getByRole("checkbox", { name: new RegExp(`^${busy.pid} `) }).check();
            await user.look("form-process");
            await user.choose("Start");
            await user.seesState("Running");
            await user.look("starting");
            await user.choose("Latest");
            const first = (await user.texts(".intervals output"))[0];
            await soon(async () => (await user.texts(".intervals output"))[0] !== first, true);
            await user.look("running");
            await user.click("button", /^0 s to/);
            await user.sees(".intervals output", /^0 s to 500 ms/);
            await user.choose("Stop");
            await user.seesState("Finished");
            await user.choose("General report");
            await user.choose("Task information");
            await user.sees("main .figures", /Why collection ended stopped/);
        } finally {
            busy.kill();
        }
    });

    story("a memory task has its tabs, and one that the command line made shows too", async (user) => {
        await user.run("memory", { Command: "sleep 0.3" });
        await user.sees("nav", /paging/);
        await user.look("memory");
        await user.visitEveryPage(async (title) =>
            assert.doesNotMatch((await user.texts("main"))[0], /\bNaN\b|undefined/, title),
        );
        execFileSync(join(build, "sonde"), ["memory", "-o", "typed", "true"], {
            cwd: user.data,
            stdio: "ignore",
        });
        await user.click("link", /^typed/);
        await user.sees(".heading", /^typed Finished memory of true/);
        await user.sees("nav", /Overview/);
    });

    story("a task that fails says why, and a scheduled one can be cancelled", async (user) => {
        await user.run("hotspot", { Command: "./no-such-app" }, "Failed");
        await user.sees("main .problem", /no-such-app/);
        await user.look("failed");
        await user.run("hotspot", { Command: "echo '<b>no input'; exit 3" });
        await user.sees(".task .caution", /exit status 3/);
        await user.choose("Task information");
        await user.sees(".output", /^<b>no input/);
        await user.look("failed-command");

        await user.newTask("hotspot", { Command: "touch ran" });
        await user.choose("Repeatedly");
        await user.fill("First at", "2099-01-01T00:00");
        await user.fill("Minutes between starts", "1,5");
        await user.sees("footer .meaning", /minutes between starts as a number/);
        await user.fill("Minutes between starts", "1.5");
        await user.choose("Schedule");
        await user.seesState("Scheduled");
        await user.sees("main .figures", /Repeats every .* until it is cancelled/);
        await user.look("scheduled");
        await user.choose("Cancel");
        await user.choose("Cancel the task");
        await user.seesState("Cancelled");
        assert.ok(!existsSync(join(folder, "ran")));

        await user.page.evaluate("localStorage.clear()");
        await user.sees("main h2", "This page needs the server's token");
        await user.look("locked");
        await user.fill("Token", user.url);
        await user.choose("Open");
        await user.seesState("Cancelled");
        user.server.kill("SIGKILL");
        await user.sees(".toast", /does not answer/);
        await user.look("server-gone");
    });

    story(
        "a task on nodes lists them, and its summary shows the odd one out",
        async (user) => {
            const fill = "dd if=/dev/zero of=/dev/null bs=64M count=1";
            await user.newTask("system", { Command: `[ $(hostname) != c ] || ${fill}; true` });
            await user.fill("Other nodes", "a b c stranger");
            await user.choose("Add node");
            await user.sees("main .problem", /Cannot ask stranger: .*key/);
            await user.sees("main", /\bc can/);
            await user.page.getByLabel("Other nodes").scrollIntoViewIfNeeded();
            await user.look("form-nodes");
            await user.choose("Start");
            await user.seesState("Finished");
            await user.sees("main", /stranger\s*Failed/);
            await user.look("nodes");
            await user.choose("Summary");
            await user.sees("main", /Odd one out\s*node c/);
            await user.look("nodes-summary");
            await user.page.getByRole("group", { name: "Nodes" }).getByText("Nodes").click();
            await user.choose("b");
            await user.sees("nav", /Processes/);
        },
        { nodes: ["a", "b", "c"], skip: process.getuid() !== 0 && "needs root" },
    );
});
