// Numbers and names as text. No browser is needed.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { folder, root } from "./browser.js";

const outfile = join(folder, "format.mjs");
buildSync({ entryPoints: [join(root, "web/src/model/format.ts")], bundle: true, format: "esm", outfile });
const { formatCell, formatNumber, formatTick, shortFunction, titleOf } = await import(pathToFileURL(outfile));

test("numbers keep three digits, and a small one is not 0", () => {
    for (const [value, unit, text] of [
        [NaN, "count", "–"],
        [0, "ratio", "0.0%"],
        [1e-6, "ratio", "<0.1%"],
        [0.004, "count", "0.00400"],
        [1234567, "count", "1,234,567"],
        [1234567, "id", "1234567"],
        [0.9996, "seconds", "1.00 s"],
        [0.0123, "seconds", "12.3 ms"],
        [-7200, "seconds", "−7,200 s"],
        [1023, "bytes", "1,023 B"],
        [1536, "bytes", "1.50 KiB"],
        [2.6e9, "hertz", "2.60 GHz"],
        [2599.6, "megahertz", "2,600 MHz"],
        [12, "per_second", "12/s"],
        [12345, "per_second", "12.3 k/s"],
        [357.3e6, "bytes_per_second", "357 MB/s"],
        [85.25, "watts", "85.3 W"],
        [1500, "joules", "1.50 kJ"],
        [-3.14, "celsius", "−3.1 °C"],
    ])
        assert.equal(formatNumber(value, unit), text);
});

test("ticks lose only the zeros that say nothing", () => {
    const ticks = [0, 0.05, 0.5, 1.05, 10, 100].map((value) => formatTick(value, "factor"));
    assert.deepEqual(ticks, ["0", "0.05", "0.5", "1.05", "10", "100"]);
});

test("a list of ranks has ranges, as in the text report", () => {
    const format = (list) => formatCell(list, { id: "ranks", unit: "id_list" });
    assert.deepEqual(["0,1,2,5,7,8", "3", ""].map(format), ["0-2,5,7-8", "3", ""]);
});

test("the title of an id has its acronyms in capitals", () => {
    const titles = ["bmc-address", "shared-cpus", "serial-io", "call-stack"].map(titleOf);
    assert.deepEqual(titles, ["BMC address", "Shared CPUs", "Serial IO", "Call stack"]);
});

test("a short name loses template arguments, and keeps operators", () => {
    for (const [name, short = name] of [
        ["std::vector<std::pair<int, int> >::push_back", "std::vector<…>::push_back"],
        ["std::operator<< <char>", "std::operator<< <…>"],
        ["Box<int>::operator->", "Box<…>::operator->"],
        ["Key::operator<"],
        ["Key::operator<=>"],
        ["<module>"],
        ["<alloc::vec::Vec<T> as core::ops::Drop>::drop", "<alloc::vec::Vec<…> as core::ops::Drop>::drop"],
        ["unbalanced<int"],
    ])
        assert.equal(shortFunction(name), short);
});
