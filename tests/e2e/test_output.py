"""Reports read well, and what a program chose to call things stays text."""

import csv
import io
import json
import os
import pty
import re
import shlex
import subprocess

import pytest

from harness import Sonde, new_folder, wait_until

HOSTILE = '=cmd|"x",\x1b[2J'


@pytest.fixture(scope="module")
def recording(sonde_binary, public_folder, program):
    """Of a C++ program with a hostile name, which its thread and module get."""
    sonde = Sonde(sonde_binary, new_folder(public_folder, 0o777))
    return sonde.record("hotspot", program("cplusplus.cpp", name=HOSTILE)).recording


def on_terminal(sonde, *arguments, **variables):
    ours, theirs = pty.openpty()
    process = sonde.start(*arguments, stdout=theirs, env={"TERM": "xterm", **variables})
    os.close(theirs)
    output = b""
    try:
        while data := os.read(ours, 65536):
            output += data
    except OSError:
        os.close(ours)
    process.communicate()
    return output.decode()


@pytest.mark.parametrize("width", [80, 200])
@pytest.mark.parametrize("options", [[], ["--function", "fill"]])
def test_text_fits_the_terminal(sonde, recording, width, options):
    text = sonde.run("report", "-i", recording, *options, env={"COLUMNS": str(width)}).stdout
    assert max(map(len, text.splitlines())) <= width
    assert "fill" in text and "\x1b" not in text
    assert options or len(text.splitlines()) <= 60


def test_colour_only_on_a_terminal(sonde, recording):
    coloured = on_terminal(sonde, "report", "-i", recording, NO_COLOR="")
    assert "\x1b[1m" in coloured and "\x1b[2J" not in coloured
    assert "\x1b" not in on_terminal(sonde, "report", "-i", recording, NO_COLOR="1")


def test_progress_leaves_the_workloads_lines_alone(sonde, folder):
    def tmux(*words):
        return sonde.execute(["tmux", "-S", folder / "tmux", "-f", "/dev/null", *words], check=True).stdout

    def screen_with(text):
        wait_until(lambda: text in tmux("capture-pane", "-p"))
        return tmux("capture-pane", "-p").split("\n")

    script = "seq 30; printf 'Name? '; read name; echo Hello $name"
    command = shlex.join(sonde.command("hotspot", "--no-report", "sh", "-c", script))
    tmux("new-session", "-d", "-x", "100", "-y", "12", f"{command}; read end")
    try:
        screen_with("Name?")
        during = screen_with("Ctrl-C stops")
        tmux("send-keys", "Ada", "Enter")
        after = screen_with("recorded in")
    finally:
        tmux("kill-server")
    assert during[9:11] == ["30", "Name?"] and "samples" in during[11]
    assert "Name? Ada" in after and "Hello Ada" in after and not any("Ctrl-C" in row for row in after)


def test_json_says_how_each_share_was_got(sonde, recording):
    report = sonde.report(recording)
    assert report.rows("threads", name=HOSTILE)
    for table in report.json["tables"].values():
        assert all(column["method"] == "sampled" for column in table["columns"] if column["unit"] == "ratio")
        assert all(list(row) == [column["id"] for column in table["columns"]] for row in table["rows"])


def test_csv_is_a_rectangle_without_formulas(sonde, recording):
    text = sonde.run("report", "-i", recording, "--format", "csv").stdout
    header, *rows = csv.reader(io.StringIO(text))
    assert {len(row) for row in rows} == {len(header)}
    assert "\x1b" not in text and not [
        cell for row in rows for cell in row if cell.startswith(("=", "+", "@"))
    ]
    functions = [dict(zip(header, row)) for row in rows if row[0] == "functions"]
    assert [float(row["self_share"]) for row in functions] == [
        row["self_share"] for row in sonde.report(recording).rows("functions")
    ]


@pytest.mark.parametrize("format", ["text", "json", "csv", "html"])
def test_same_bytes_in_any_locale(sonde, folder, recording, format):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    german = {"LOCPATH": str(folder), "LC_ALL": "de_DE"}
    assert sonde.execute(["/usr/bin/printf", "%.1f", "1"], env=german).stdout == "1,0"
    outputs = {
        sonde.run("report", "-i", recording, "--format", format, env=env).stdout
        for env in (german, {"LC_ALL": "C"}, {"LC_ALL": "C.UTF-8"})
    }
    assert len(outputs) == 1


def test_data_formats_stay_out_of_a_workloads_output(sonde, folder):
    assert sonde.run("hotspot", "-o", "rec", "--format", "json", "echo", "mine").stdout == "mine\n"
    assert json.loads((folder / "rec/report.json").read_text())["task"] == "hotspot"


def test_the_examples_in_help_are_aligned(sonde):
    for command in re.findall(r"^  (\S+)", sonde.run("help").stdout, re.M):
        examples = re.findall(r"^(  sonde \S.*?   *)\S", sonde.run("help", command).stdout, re.M)
        assert len(set(map(len, examples))) <= 1, command


def test_doctor_names_the_setting_and_changes_nothing(user_sonde):
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        level = int(setting.read())
    rows = json.loads(user_sonde.run("doctor", "--format", "json").stdout)["tables"]["features"]["rows"]
    (whole_system,) = (row for row in rows if row["task"] == "hotspot" and "whole system" in row["feature"])
    assert whole_system["available"] == (level <= 0)
    assert level <= 0 or whole_system["fix"].endswith("sudo sysctl kernel.perf_event_paranoid=0")


@pytest.mark.parametrize("words, complaint", [
    (["--group-by", "rack"], "--group-by takes system|"),
    (["--group-by", "cpu"], "for a recording of hotspot: unknown or ambiguous option '--group-by'"),
    (["--fucntion", "main"], "option '--fucntion'. See 'sonde help report'"),
])
def test_report_says_whose_option_is_wrong(sonde, recording, words, complaint):
    assert complaint in sonde.run("report", recording, *words, status=2).stderr
