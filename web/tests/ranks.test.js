// The timeline of a generated job, in which rank 1 waits 1.9 s of 4 for a message of rank 0.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, folder } from "./browser.js";
import { soon, testsOf } from "./reader.js";

const input = `rank 0 a 0 4 3000000000
call 0 MPI_Send 3 produce 80 0 1 2000000000 2000000000 0 1 0 8 0
rank 1 a 1 4 4000000000
call 0 MPI_Recv 4 consume 88 0 1 100000000 2000000000 1 0 0 8 0
`;
const [recording, page] = [join(folder, "job"), join(folder, "job.html")];
execFileSync(join(build, "tests/hpc_perf/generated_job"), [recording, "2", "2"], { input });
execFileSync(join(build, "sonde"), ["report", "-i", recording, "--format", "html", "--output-file", page], {
    stdio: "pipe",
});
const job = testsOf(pathToFileURL(page).href);

// Just under the bars of the two lanes.
const [UNDER_FIRST, UNDER_SECOND] = [51, 77];

job("the timeline has wait states, messages and the critical path", "table=timeline", async (reader) => {
    await reader.sees(".legend", /late sender.*critical path.*message/);
    await reader.point("canvas", 0.4, 66);
    await reader.sees(".tip", /rank 1.*late sender.*MPI_Recv at app\.c:88/);
    const isMarked = async (share, down) => (await reader.pixel(share, down))[3] > 0;
    await soon(() => isMarked(0.4, UNDER_FIRST), true);
    assert.deepEqual(
        [
            await isMarked(0.4, UNDER_SECOND),
            await isMarked(0.9, UNDER_FIRST),
            await isMarked(0.9, UNDER_SECOND),
        ],
        [false, false, true],
    );
});
