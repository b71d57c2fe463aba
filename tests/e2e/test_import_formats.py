"""`sonde report -i perf.data` on made-up files: other machines, odd records, damage and size."""

import os
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

import pytest

import perf_data as data
from harness import Report
from perf_data import KERNEL, ROUND, attribute, file_form, mapping, pipe_form, record, sample, words

APP = mapping("/nowhere/app", 0x1000, 0x1000)
LIBRARY = mapping("/nowhere/library", 0x2000, 0x1000)
THREE_TO_ONE = [APP, LIBRARY, sample(0x1000, 10, period=6), sample(0x2000, 20), sample(0x2000, 30)]


@pytest.fixture
def report_of(sonde, folder):
    def report(content, *arguments):
        (folder / "perf.data").write_bytes(content)
        return sonde.report("perf.data", *arguments, env={"HOME": str(folder)})
    return report


def kernel_text():
    with open("/proc/kallsyms", encoding="ascii") as symbols:
        return next(int(line.split()[0], 16) for line in symbols if line.endswith(" _stext\n"))


def shares(report):
    return {Path(row["module"]).name: row["self_share"] for row in report.rows("modules")}


@pytest.mark.parametrize("form, size", [(file_form, 64), (file_form, 256), (pipe_form, 64), (pipe_form, 256)])
def test_attributes_of_any_size_and_weights_by_period(report_of, form, size):
    report = report_of(form([attribute(size=size)], THREE_TO_ONE))
    assert shares(report) == {"app": 0.75, "library": 0.25}
    assert len([note for note in report.notes if "no names" in note]) == 1


@pytest.mark.parametrize("is_newer", [False, True])
def test_a_record_may_span_compressed_ones(report_of, is_newer):
    report = report_of(file_form([attribute()], [data.compressed(b"".join(THREE_TO_ONE), is_newer)]))
    assert shares(report) == {"app": 0.75, "library": 0.25}


def test_a_mapping_may_come_a_round_after_its_samples(report_of):
    late = mapping("/nowhere/late", 0x1000, 0x1000, time=15)
    records = [APP, sample(0x1000, 10), sample(0x1000, 20, period=3), ROUND, late, ROUND]
    assert shares(report_of(pipe_form([attribute()], records))) == {"app": 0.25, "late": 0.75}


def test_unknown_records_are_counted(report_of):
    trace = record(71, words(16, 0, 0, 0, 0)) + b"\xff" * 16
    records = [record(55, words(1)), record(200), record(9), trace, *THREE_TO_ONE]
    report = report_of(file_form([attribute()], records))
    assert (report.facts["samples"], report.facts["skipped_records"]) == (3, 3)
    assert any("3 of the file's records" in note for note in report.notes)
    assert any("hardware trace" in note for note in report.notes)


def test_a_loss_that_perf_repeats_at_the_end_counts_once(report_of):
    losses = [data.side_band(2, words(1, 7), time=40), data.side_band(13, words(9))]
    assert report_of(file_form([attribute()], THREE_TO_ONE + losses)).facts["lost_samples"] == 9


def test_types_of_core_are_summed_and_empty_events_passed_over(report_of):
    events = [attribute(config=2), attribute(data.HARDWARE, 4 << 32), attribute(data.HARDWARE, 8 << 32)]
    records = [APP, LIBRARY, sample(0x1000, 1, period=3, event=2), sample(0x2000, 2, event=3)]
    report = report_of(file_form(events, records))
    assert (report.facts["event"], report.facts["sampled_cpu_s"]) == ("cycles", None)
    assert shares(report) == {"app": 0.75, "library": 0.25}
    assert "The file has no samples of page-faults." in report.notes


def test_another_machine_borrows_nothing_from_this_one(report_of, program):
    text = kernel_text() or 1 << 63
    records = [mapping("[kernel.kallsyms]_stext", text, 1 << 24, text, KERNEL),
               mapping("/lib/modules/snd-hda.ko.xz", text + (1 << 25), 4096, mode=KERNEL),
               mapping(program("busy.c"), 0, 1 << 20), mapping("[vdso]", 1 << 40, 8192),
               sample(text + 0x100000, 1, mode=KERNEL), sample(text + (1 << 25), 2, mode=KERNEL),
               *(sample(address, 3) for address in [*range(0, 0x2000, 16), (1 << 40) + 0x900])]
    elsewhere = {data.HOST: "elsewhere", data.RELEASE: os.uname().release}
    report = report_of(file_form([attribute()], records, elsewhere))
    names = {row["function"] for row in report.rows("functions")}
    assert names == {"[kernel]", "[snd_hda]", "[busy]", "[vdso]"}
    assert [row["name"] for row in report.rows("threads")] == [None]


def test_this_kernel_at_another_address_has_no_names(report_of):
    text = kernel_text()
    if not text:
        pytest.skip("the kernel hides its addresses")
    for start, has_names in (text, True), (text - (2 << 20), False):
        records = [mapping("[kernel.kallsyms]_stext", start, 1 << 24, start, KERNEL),
                   *(sample(text + offset, 1, mode=KERNEL) for offset in range(0, 4 << 20, 1 << 16))]
        here = {data.HOST: socket.gethostname(), data.RELEASE: os.uname().release}
        assert (report_of(file_form([attribute()], records, here)).share("[kernel]") < 1) == has_names


def test_another_kernel_is_named_from_the_cache_and_its_idle_time_counts(report_of, folder):
    text = 0xffffffff90000000
    cache = folder / ".debug/.build-id/ab" / ("ab" * 19)
    cache.mkdir(parents=True)
    names = ["_text", "idle", "_etext"]
    (cache / "kallsyms").write_text("".join(f"{text + 64 * i:x} T {name}\n" for i, name in enumerate(names)))
    records = [mapping("[kernel.kallsyms]_text", text, 128, text, KERNEL),
               sample(text + 70, 1, mode=KERNEL, pid=0)]
    features = {data.BUILD_IDS: data.build_id("[kernel.kallsyms]", b"\xab" * 20, KERNEL)}
    assert report_of(file_form([attribute()], records, features)).share("idle") == 1


def test_an_import_can_go_straight_into_a_package(report_of, sonde):
    first = report_of(file_form([attribute()], THREE_TO_ONE), "--output", "out.tar")
    assert shares(sonde.report("out.tar")) == shares(first) == {"app": 0.75, "library": 0.25}


def arm_program(program, source):
    """The records and features that map it at 0x10000, and the addresses of its functions there."""
    binary = program(source, "-Wl,--build-id=0x" + "ab" * 20, compiler="aarch64-linux-gnu-gcc")
    listing = subprocess.check_output(["llvm-nm", "--defined-only", binary], text=True)
    at = {line.split()[2].split(".")[0]: 0x10000 + int(line.split()[0], 16) for line in listing.splitlines()}
    features = {data.ARCHITECTURE: "aarch64", data.BUILD_IDS: data.build_id(binary, b"\xab" * 20)}
    return mapping(binary, 0x10000, 0x10000), features, at


def test_aarch64_stacks_unwind_on_any_host(report_of, program):
    mapped, features, at = arm_program(program, "busy.c")
    # At the first instruction of a function, its caller is in the link register.
    registers = [0] * 30 + [at["heavy"] + 4, 0x7000, at["work"]]
    event = attribute(more_fields=data.REGISTERS | data.STACK, registers=(1 << 33) - 1)
    records = [mapped, sample(at["work"], 1, more=words(2, *registers, 8, 0, 8))]
    report = report_of(file_form([event], records, features), "--no-inline")
    assert (report.share("work"), report.share("heavy", "total_share")) == (1, 1)


@pytest.mark.parametrize("vector_bytes, is_told", [(16, True), (64, True), (16, False)])
def test_a_frame_of_sve_vectors_is_left_only_by_their_length(report_of, program, vector_bytes, is_told):
    mapped, features, at = arm_program(program, "arm_scalable_frame.S")
    registers = [0] * 31 + [0x7000, at["spill"] + 8] + [vector_bytes // 8] * is_told
    stack = bytes(2 * vector_bytes) + words(at["main"] + 4, 0)
    event = attribute(more_fields=data.REGISTERS | data.STACK, registers=(1 << 33) - 1 | is_told << 46)
    state = words(2, *registers, len(stack)) + stack + words(len(stack))
    report = report_of(file_form([event], [mapped, sample(at["spill"] + 8, 1, more=state)], features),
                       "--table", "stacks")
    root = "main" if is_told else "[truncated]"
    assert [row["function"] for row in report.rows("stacks")] == [root, "spill"]


@pytest.mark.parametrize("form, cut_bytes",
                         [(file_form, 5), (file_form, len(THREE_TO_ONE[-1])), (pipe_form, 5)])
def test_a_torn_file_gives_what_it_holds(report_of, form, cut_bytes):
    report = report_of(form([attribute()], THREE_TO_ONE)[:-cut_bytes])
    assert (report.facts["samples"], report.facts["end_cause"]) == (2, "cut short")
    assert "cut short" in report.process.stderr


@pytest.mark.parametrize("content, message", [
    (b"2ELIFREP" + struct.pack(">Q", 104), "big-endian"),
    (b"PERFFILE" + bytes(96), "before Linux 3.4"),
    (b"PERFILE2" + words(104, 1 << 60, 1 << 62), "is damaged"),
    (pipe_form([], []), "ends before it says what was recorded"),
    (b"\x7fELF", "nor a perf.data"),
])
def test_other_files_get_one_line_and_leave_nothing(sonde, folder, content, message):
    (folder / "input").write_bytes(content)
    errors = sonde.run("report", "-i", "input", "--output", "kept", status=125).stderr
    assert message in errors and errors.count("\n") == 1
    assert os.listdir(folder) == ["input"]


def test_an_unknown_task_is_wrong_usage(sonde):
    assert "no task 'nonsense'" in sonde.run("report", "-i", "-", "--task", "nonsense", status=2).stderr


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGTERM, -signal.SIGTERM)])
def test_ctrl_c_lets_a_pipe_finish_and_no_signal_leaves_files(sonde, folder, number, status):
    with sonde.start("report", "-i", "-", "--format", "json", stdin=subprocess.PIPE, text=False,
                     env={"TMPDIR": str(folder)},
                     preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdin.write(pipe_form([attribute()], THREE_TO_ONE))
        process.stdin.flush()
        while not list(folder.glob("*/*.ses")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        output, _ = process.communicate()
    assert (process.returncode, os.listdir(folder)) == (status, [])
    assert status or Report(output).facts["samples"] == 3


def test_memory_does_not_grow_with_the_file(optimised_sonde):
    event = attribute(more_fields=data.REGISTERS | data.STACK, registers=0xff0fff)
    state = words(2, *[0x1000] * 20, 32768) + bytes(32768) + words(32768)
    with optimised_sonde.start("report", "-i", "-", stdin=subprocess.PIPE, text=False) as process:
        process.stdin.write(pipe_form([event], [APP]))
        peaks_kib = []
        for number in range(1, 10001):
            process.stdin.write(sample(0x1000, number * 10**6, more=state) + ROUND * (number % 20 == 0))
            if number in (1000, 10000):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peaks_kib.append(int(status.split("VmHWM:")[1].split()[0]))
        assert b"Samples: 10,000" in process.communicate()[0]
    assert peaks_kib[1] < peaks_kib[0] + 4096
