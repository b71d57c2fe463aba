"""The files that Sonde writes for other tools, read back by those tools or by independent readers."""

import io
import random
import subprocess
import zipfile

import openpyxl
import pytest

from harness import ROOT


@pytest.fixture(scope="module")
def write(build_folder):
    def run(*words):
        return subprocess.run([build_folder / "tests/writers/write_sample", *words], capture_output=True)
    return run


def promtool():
    """Unpacked and not installed, since installing its package starts a server."""
    command = [ROOT / "scripts/debian-root", "--alone", "amd64", "bookworm", "prometheus"]
    return subprocess.check_output(command, text=True).strip() + "/usr/bin/promtool"


def test_prometheus_passes_promtool_and_keeps_the_values(write):
    done = write("prometheus")
    assert done.returncode == 0, done.stderr
    checked = subprocess.run([promtool(), "check", "metrics"], input=done.stdout, capture_output=True)
    assert (checked.returncode, checked.stdout, checked.stderr) == (0, b"", b"")
    samples = [line for line in done.stdout.decode().splitlines() if not line.startswith("#")]
    values = [line for line in samples if not line.startswith("sonde_coverage_ratio")]
    assert values == [
        'sonde_ipc{metric="ipc",scope="cpu0"} 1.5',
        'sonde_ipc{metric="ipc",scope="cpu1"} 0',
        'sonde_frontend_bound_ratio{metric="Frontend Bound",scope="cpu0"} 0.25',
        r'sonde_read_bytes_per_second{metric="read_bytes_per_s",scope="a\"b\\c\\x0ad"} 123456789012',
        'sonde_clock_hertz{metric="clock",scope="system"} 2500000000',
        'sonde_faultsperms{metric="FaultsPerMs",scope="=1+1"} 3',
        'sonde_xtotalkilobytescount{metric="total_kilobytes_count",scope="<r><t>x</t></r>"} 4',
        'sonde_9_gr_ens{metric="9 größe/ns",scope="_x0041_"} 5',
        'sonde_metric_coverage_ratio{metric="coverage",scope="007"} 0.75',
    ]
    coverages = {line.removeprefix("sonde_coverage_ratio") for line in samples if line not in values}
    assert coverages == {line[line.index("{"):line.rindex(" ")] + " 0.5" for line in values}


def test_spreadsheet_keeps_text_as_text_and_missing_empty(write):
    done = write("xlsx")
    assert (done.returncode, done.stderr) == (0, b"")
    book = openpyxl.load_workbook(io.BytesIO(done.stdout))
    assert book.sheetnames == ["metrics", "metrics by interval", "facts", "findings", "notes", "columns"]
    assert dict(zip(*book["findings"].values))["gain_s"] == 0.25
    headings, *rows = book["metrics"].rows
    assert [cell.value for cell in headings] == ["metric", "scope", "unit", "value", "coverage", "impossible"]
    assert [row[3].value for row in rows] == [1.5, 0.25, 0, 0, None, 7, 123456789012, 2500, 3, 4, 5, 0.75]
    assert rows[1][3].number_format == "0.00%"
    assert [row[1].value for row in rows[-4:]] == ["=1+1", "<r><t>x</t></r>", "_x0041_", "007"]
    assert {row[1].data_type for row in rows} == {"s"}
    intervals = [row[:5] for row in book["metrics by interval"].values if row[1:3] == ("ipc", "cpu0")]
    assert intervals == [(0, "ipc", "cpu0", "factor", 1), (1, "ipc", "cpu0", "factor", 2)]
    assert book["notes"]["A2"].value.endswith("xx…")


def test_zip_holds_its_files_and_overwrites_nothing(write, folder):
    data, path = random.Random(1).randbytes(200_000), folder / "session.zip"
    assert b"cannot read" in write("zip", path, folder / "data").stderr and not path.exists()
    (folder / "data").write_bytes(data)
    assert write("zip", path, folder / "data").returncode == 0
    assert b"File exists" in write("zip", path, path).stderr
    with zipfile.ZipFile(path) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "all/größe": data, "log": b"hello\n", "empty": b""}
    assert path.stat().st_mode & 0o777 == 0o600


def test_sonde_starts_without_the_writers_libraries(build_folder):
    linked = subprocess.check_output(["ldd", build_folder / "sonde"], text=True)
    assert "libglib" in linked and not any(name in linked for name in ("xlsx", "minizip", "crypto"))
