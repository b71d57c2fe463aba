"""What leaves Sonde: folded stacks, pprof, packages, and all of them redacted."""

import base64
import gzip
import io
import json
import os
import pty
import re
import shutil
import struct
import subprocess
import tarfile
import zlib

import pytest

import perf_data
from harness import Sonde, new_folder

HOST, ARGUMENT, SOURCE = "vault7.example.org", "--password=hunter2", "the secret recipe"
# The end of BURN's loop, as x86-64 and AArch64 have it: the count of 100,000 steps.
CODE = re.compile(rb"\xa0\x86\x01\x00|[\x00-\x1f]\xd4\x90\x52|0x186a0|#0x86a0")


@pytest.fixture(scope="module")
def recorded(sonde_binary, public_folder, program):
    """A run whose host's name is also in its program's path."""
    folder = new_folder(public_folder, 0o755)
    (folder / "on-vault7").mkdir()
    binary = shutil.copy(program("tuned.c", "-pthread", "-DTUNED"), folder / "on-vault7")
    options = ["--event", "cpu-clock", "-g", "--interval", "100ms"]
    report = Sonde(sonde_binary, folder).record("hotspot", *options, "--", binary, ARGUMENT)
    (file,) = report.recording.glob("*.ses")
    session = json.loads(file.read_text())
    session["machine"]["host"] = HOST
    file.write_text(json.dumps(session))
    (report.recording / "notes.txt").write_text(ARGUMENT)
    return report


@pytest.fixture
def recording(recorded, folder):
    return shutil.copytree(recorded.recording, folder / "run")


def folded(sonde, path):
    lines = sonde.run("report", path, "--format", "folded").stdout.split("\n")[:-1]
    return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}


def pprof_top(sonde, path, *options):
    """Each function's own and total amounts, as Go's pprof reads them."""
    sonde.run("report", path, "--format", "pprof", "--output-file", "profile.pb.gz")
    command = ["go", "tool", "pprof", "-top", "-nodefraction=0", *options, "profile.pb.gz"]
    top = sonde.execute(command, check=True)
    assert top.stderr == ""
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", top.stdout, re.MULTILINE)
    return {name: (int(own), int(total)) for own, total, name in rows}


def test_folded_counts_samples_of_one_period(sonde, recorded):
    stacks = folded(sonde, recorded.recording)
    own = sum(count for stack, count in stacks.items() if stack.endswith(";main;multiply.isra.0"))
    assert own == recorded.row("functions", function="multiply.isra.0")["samples"] > 0
    sampled = [count for stack, count in stacks.items() if not re.search("not sampled|lost samples", stack)]
    assert sum(sampled) == recorded.facts["samples"]


def test_pprof_gives_the_reports_times(sonde, recorded):
    top = pprof_top(sonde, recorded.recording, "-unit=ns")
    for name in ["multiply.isra.0", "steady", "main"]:
        row = recorded.row("functions", function=name)
        assert top[name] == pytest.approx((row["self_s"] * 1e9, row["total_s"] * 1e9), abs=100)


def test_unequal_periods_are_weighed_and_odd_names_stay_one_frame(sonde, folder):
    records = [perf_data.mapping("/a;b\nc 1", 4096, 4096), perf_data.mapping("/plain", 8192, 4096),
               perf_data.sample(4096, 1, period=700), *[perf_data.sample(8192, 2, period=100)] * 3]
    (folder / "faults").write_bytes(perf_data.file_form([perf_data.attribute(config=2)], records))
    assert folded(sonde, "faults") == {r"[a:b\x0ac 1]": 700, "[plain]": 300}
    assert pprof_top(sonde, "faults") == {r"[a;b\x0ac 1]": (700, 700), "[plain]": (300, 300)}
    assert pprof_top(sonde, "faults", "-sample_index=samples")["[plain]"] == (3, 3)


def test_pprof_stays_off_a_terminal(sonde, recording):
    screen, terminal = pty.openpty()
    sonde.run("report", recording, "--format", "pprof", stdout=terminal)
    sonde.run("report", recording, "--format", "pprof", "--output-file", "-", stdout=terminal, status=2)
    os.write(terminal, b".")
    assert os.read(screen, 100) == b"."
    os.close(screen)
    os.close(terminal)
    assert b"steady" in gzip.decompress((recording / "report.pprof").read_bytes())


def test_stack_formats_need_one_whole_profile(sonde, recording):
    sonde.run("report", recording, "--format", "folded", "--function", "main", status=2)
    sonde.run("diff", recording, recording, "--format", "pprof", status=2)


@pytest.mark.parametrize("task, format, options", [
    ("hotspot", "prometheus", []),
    ("locks", "folded", []),
    ("system", "pprof", []),
    ("sched", "folded", ["--no-stacks", "--own-wakeups"]),
    ("miss", "pprof", ["--no-stacks", "--source", "timer"]),
    ("hotspot", "folded", ["--nodes", "."]),
    ("counters", "prometheus", ["--nodes", "."]),
])
def test_a_format_that_will_not_come_is_refused_before_the_run(sonde, folder, task, format, options):
    assert format in sonde.run(task, "--format", format, *options, "touch", "ran", status=2).stderr
    assert not list(folder.iterdir())
    assert (format in sonde.run(task, "--help").stdout) == bool(options)


def test_a_plan_overwrites_no_recording(sonde, recording):
    refusal = sonde.run("hotspot", "--dry-run", "--output-file", recording / "records", "true", status=2)
    assert "never overwritten" in refusal.stderr


def test_a_package_reports_as_its_folder_does(sonde, folder, recording):
    expected = sonde.report(recording, "--package").json
    with tarfile.open(folder / "run.tar") as archive:
        assert archive.getnames() == ["run", "run/run.ses", "run/records"]
        assert archive.extractfile("run/records").read() == (recording / "records").read_bytes()
    shutil.rmtree(recording)
    assert sonde.report("run.tar").json == expected
    assert "About as fast" in sonde.run("diff", "run.tar", "run.tar").stdout


@pytest.mark.parametrize("output", ["app.tar", "app2", "app2/"])
def test_devkits_way_to_name_a_package(sonde, folder, output):
    (folder / "app").write_text("the user's own")
    sonde.run("hotspot", "-o", output, "--package", "--", "true")
    (package,) = folder.glob("*.tar")
    assert package.stem == output.removesuffix(".tar").rstrip("/")
    assert sonde.report(package).facts["target"] == "true"
    assert (folder / "app").read_text() == "the user's own"


def test_a_package_is_never_overwritten(sonde, folder, recording):
    sonde.run("report", recording, "-o", "kept.tar")
    kept = (folder / "kept.tar").read_bytes()
    for command in [["hotspot", "-o", "kept", "--package", "--", "touch", "ran"],
                    ["report", recording, "-o", "kept.tar", "--package"],
                    ["report", "kept.tar", "--package"],
                    ["report", recording, "--output-file", "kept.tar"]]:
        assert "never overwritten" in sonde.run(*command, status=2).stderr
    assert (folder / "kept.tar").read_bytes() == kept
    assert sorted(path.name for path in folder.iterdir()) == ["kept.tar", "run"]


@pytest.mark.parametrize("tar", ["tar -H gnu", "tar -H pax", "tar -H ustar", "bsdtar", "bsdtar --format=pax"])
def test_other_programs_archives_are_read(sonde, folder, recording, tar):
    expected = sonde.report(recording).json
    deep = folder / ("d" * 70) / ("é" * 30)
    deep.parent.mkdir()
    (recording / "._run.ses").write_text("what macOS adds")
    recording.rename(deep)
    sonde.execute([*tar.split(), "-cf", "deep.tar", deep.parent.name], check=True)
    sonde.execute([*tar.split(), "-cf", "flat.tar", "-C", deep, "."], check=True)
    assert sonde.report("deep.tar").json == sonde.report("flat.tar").json == expected


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("path", ["../out", "/tmp/out", "run/" + "long/" * 30 + "../" * 32 + "out"])
def test_a_member_that_leaves_the_folder_is_refused(sonde, folder, recording, form, path):
    with tarfile.open(folder / "bad.tar", "w", format=form) as archive:
        archive.add(recording, "run")
        archive.addfile(tarfile.TarInfo(path), io.BytesIO())
    assert "leaves the folder" in sonde.run("report", "bad.tar", status=125).stderr


def test_links_are_not_followed_and_a_torn_package_is_named(sonde, folder, recording):
    sonde.run("report", recording, "--package")
    (folder / "torn.tar").write_bytes((folder / "run.tar").read_bytes()[:-1500])
    assert "copied whole" in sonde.run("report", "torn.tar", status=125).stderr
    (recording / "records").rename(folder / "records")
    (recording / "records").symlink_to(folder / "records")
    sonde.execute(["tar", "cf", "linked.tar", "run"], check=True)
    assert "lacks the file run/records" in sonde.run("report", "linked.tar", status=125).stderr


def unpacked_package(path):
    """The archive's bytes, and those of its chunks of definitions once decompressed."""
    with tarfile.open(path) as archive:
        (records,) = [archive.extractfile(member).read() for member in archive if "records" in member.name]
    at, stream = 8, b""
    while at < len(records):
        _, kind, size = struct.unpack_from("<III", records, at)
        stream += records[at + 32:at + 32 + size] if kind == 1 else b""
        at += 32 + size
    # The stream is never ended, so an empty last block ends it here.
    return path.read_bytes() + subprocess.run(["zstd", "-dc"], input=stream + b"\1\0\0", check=True,
                                              stdout=subprocess.PIPE).stdout


def unpacked_report(data):
    page = re.fullmatch(rb'(.*?)<style>.*<script id="report"[^>]*>([^<]*)<.*', data, re.DOTALL)
    if page:
        return page[1] + zlib.decompress(base64.b64decode(page[2]))
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def secrets_in(data):
    assert b"multiply" in data
    found = {"host": b"vault7" in data or b"example.org" in data, "argument": b"hunter2" in data,
             "source": SOURCE.encode() in data, "code": CODE.search(data)}
    return {name for name, is_there in found.items() if is_there}


def test_a_redacted_package_holds_no_secret_and_every_figure(sonde, folder, recording):
    whole = sonde.report(recording, "-o", "whole.tar")
    assert secrets_in(unpacked_package(folder / "whole.tar")) == {"host", "argument", "source", "code"}
    sonde.run("report", recording, "--redact", "-o", "vault7.tar")
    sonde.run("report", "whole.tar", "--redact", "--package")
    for name in ["vault7.tar", "whole-redacted.tar"]:
        assert secrets_in(unpacked_package(folder / name)) == set()

    def figures(report):
        return [(row["function"], row["self_s"], row["total_s"]) for row in report.rows("functions")]

    redacted = sonde.report("vault7.tar")
    assert figures(redacted) == figures(whole)
    for fact in ["elapsed_s", "cpu_s", "samples", "end_cause"]:
        assert redacted.facts[fact] == whole.facts[fact]
    assert not list(folder.glob(".sonde-*"))


@pytest.mark.parametrize("options, secrets", [
    ("report run --format html", "host argument source code"),
    ("report run --format html --function multiply", "host argument source code"),
    ("report run --format json --function multiply", "host argument source code"),
    ("report run --format csv", "host argument source"),
    ("report run --long-name", "host argument source"),
    ("report run --format pprof", "host argument"),
    ("diff run run --format html", "host argument source"),
])
def test_a_redacted_report_holds_no_secret(sonde, recording, program, options, secrets):
    def leaked(*more):
        output = sonde.run(*options.split(), "--src-dir", program.sources, *more, text=False).stdout
        return secrets_in(unpacked_report(output))

    assert leaked() == set(secrets.split())
    assert leaked("--redact") == set()


def test_redacting_while_recording(sonde, folder, program):
    binary = program("tuned.c", "-pthread", "-DTUNED")
    options = ["-g", "--interval", "50ms", "--redact", "-o", "run.tar"]
    text = sonde.run("hotspot", *options, binary, ARGUMENT, text=False).stdout
    (page,) = folder.glob("run/*.html")
    for data in [text, unpacked_report(page.read_bytes()), unpacked_package(folder / "run.tar")]:
        assert secrets_in(data) == set()
    assert ARGUMENT in sonde.report("run").facts["target"]
