"""`sonde diff`. Real runs show that builds join; made-up perf.data files give exact figures."""

import json
import shutil

import pytest

import perf_data
from harness import Report, Sonde, new_folder

MS = 10**6


def diff(sonde, *arguments, **options):
    return Report(sonde.run("diff", *arguments, "--format", "json", **options).stdout)


@pytest.fixture(scope="module")
def record(sonde_binary, public_folder):
    sonde = Sonde(sonde_binary, new_folder(public_folder, 0o755))
    return lambda *arguments, **options: sonde.record("hotspot", *arguments, **options)


@pytest.fixture(scope="module")
def runs(record, program):
    """Two builds with other names, folders and clone suffixes. In the second, every line has moved."""
    moved = program.sources / "tuned_and_moved.c"
    moved.write_text("\n" * 7 + (program.sources / "tuned.c").read_text())
    before = record("--", program("tuned.c", "-pthread", name="before"))
    after = record("--", program(moved.name, "-pthread", "-DTUNED", name="after"), "--fast")
    return before, after


@pytest.fixture
def change(sonde, runs):
    return diff(sonde, *(run.recording for run in runs))


def made_up(folder, name, samples, event=perf_data.attribute()):
    """A profile with so many samples of 1 ms in each module."""
    records = [perf_data.mapping(path, 4096 * page, 4096) for page, path in enumerate(samples, 1)]
    pages = [page for page, count in enumerate(samples.values(), 1) for _ in range(count)]
    records += [perf_data.sample(4096 * page, MS * time, MS) for time, page in enumerate(pages, 1)]
    (folder / name).write_bytes(perf_data.file_form([event], records))
    return folder / name


def edited(recording, folder, edit):
    copy = shutil.copytree(recording, folder / "edited")
    (file,) = copy.glob("*.ses")
    session = json.loads(file.read_text())
    edit(session)
    file.write_text(json.dumps(session))
    return copy


def test_leads_with_the_answer(change, runs):
    before, after = runs
    assert change.facts["speedup"] == pytest.approx(before.facts["elapsed_s"] / after.facts["elapsed_s"])
    assert change.facts["cpu_s_before"] == before.facts["cpu_s"]
    assert "multiply.isra.0 fell from" in change.json["summary"]
    sizes = [abs(row["change_s"]) for row in change.rows("functions")]
    assert sizes == sorted(sizes, reverse=True)


def test_functions_join_across_names_and_clones(change, runs):
    before, after = runs
    row = change.row("functions", function="multiply.isra.0")
    assert row["self_s_before"] == before.row("functions", function="multiply.constprop.1")["self_s"]
    assert row["self_s_after"] == after.row("functions", function="multiply.isra.0")["self_s"]
    assert row["change_s"] == pytest.approx(row["self_s_after"] - row["self_s_before"])
    assert row["within_noise"] is False
    assert change.row("functions", function="removed")["self_s_after"] == 0


@pytest.mark.parametrize("table", ["functions", "lines", "modules", "threads"])
def test_no_time_is_lost_or_counted_twice(change, runs, table):
    for side, run in zip(["before", "after"], runs):
        joined = sum(row[f"self_s_{side}"] or 0 for row in change.rows(table))
        assert joined == pytest.approx(sum(row["self_s"] for row in run.rows(table)))


def test_threads_and_moved_lines_join(change, runs):
    def times(report, name):
        rows = report.rows("threads", name=name)
        return [row["self_s"] for row in sorted(rows, key=lambda row: row["tid"])]

    threads = sorted(change.rows("threads", name="after"), key=lambda row: row["tid"])
    assert len(threads) == 2
    assert [row["self_s_before"] for row in threads] == times(runs[0], "before")
    assert [row["self_s_after"] for row in threads] == times(runs[1], "after")
    (line,) = [row for row in change.rows("lines", function="steady") if "BURN(80)" in row["text"]]
    assert line["self_s_before"] > 0 and line["self_s_after"] > 0


def test_stacks_join_as_a_tree(sonde, runs):
    stacks = diff(sonde, *(run.recording for run in runs), "--table", "stacks").rows("stacks")
    (main,) = [index for index, row in enumerate(stacks) if row["function"] == "main"]
    hottest = stacks[main + 1]
    assert (hottest["function"], hottest["depth"]) == ("multiply.isra.0", stacks[main]["depth"] + 1)
    assert hottest["total_s_before"] > hottest["total_s_after"] > 0


def test_a_program_under_a_launcher_is_known_by_its_functions(sonde, record, program, runs):
    launched = record("--", "env", program("tuned.c", "-pthread", "-DTUNED", name="other"))
    row = diff(sonde, runs[0].recording, launched.recording).row("functions", function="steady")
    assert row["self_s_before"] > 0 and row["self_s_after"] > 0


def test_what_was_not_measured_stays_missing(sonde, record, program, runs):
    bare = record("--no-stacks", "--", program("tuned.c", "-pthread", "-DTUNED", "-g0"))
    change = diff(sonde, runs[0].recording, bare.recording)
    removed = change.row("functions", function="removed")
    assert (removed["self_s_after"], removed["total_s_after"]) == (0, None)
    assert {row["self_s_after"] for row in change.rows("lines", function="steady")} == {None}


# Of 1,000 samples each, the pooled share p has a standard error of sqrt(p (1 - p) 2 / 1000).
@pytest.mark.parametrize("before, after, is_noise", [
    (500, 566, True),  # 2.96 standard errors
    (500, 568, False),  # 3.05
    (0, 8, True),  # 2.83
    (0, 10, False),  # 3.17
])
def test_noise_is_three_standard_errors(sonde, folder, before, after, is_noise):
    files = [made_up(folder, name, {"/a": count, "/b": 1000 - count})
             for name, count in [("before", before), ("after", after)]]
    change = diff(sonde, *files)
    row = change.row("modules", module="/a")
    assert row["change"] == pytest.approx((after - before) / 1000)
    assert row["within_noise"] is is_noise
    assert ("no function changed" in change.json["summary"]) is is_noise


def test_runs_of_unlike_length_compare_by_share(sonde, folder):
    short = made_up(folder, "short", {"/build-a/app": 300, "/lib/x.so": 100})
    long = made_up(folder, "long", {"/build-b/app": 900, "/lib/x.so": 300})
    change = diff(sonde, short, long)
    assert change.facts["speedup"] is None
    assert [(row["change"], row["within_noise"]) for row in change.rows("functions")] == [(0, True)] * 2


def test_unlike_events_are_refused(sonde, folder):
    faults = made_up(folder, "faults", {"/a": 5}, perf_data.attribute(config=2))
    time = made_up(folder, "time", {"/a": 5})
    assert "different events" in sonde.run("diff", time, faults, status=2).stderr


def test_fail_if_slower(sonde, runs):
    quick, slow = sorted(runs, key=lambda run: run.facts["elapsed_s"])
    percent = 100 * (slow.facts["elapsed_s"] / quick.facts["elapsed_s"] - 1)
    command = ["diff", quick.recording, slow.recording, "--fail-if-slower"]
    tripped = sonde.run(*command, f"{percent * 0.99:f}%", status=1)
    assert "Functions" in tripped.stdout and "longer" in tripped.stderr
    sonde.run(*command, f"{percent * 1.01:f}%")
    sonde.run("diff", slow.recording, quick.recording, "--fail-if-slower=0")
    sonde.run(*command, "much", status=2)


@pytest.mark.parametrize("edit, reason, is_called_out", [
    (lambda session: session["end"].update(cause="time up"), "--duration", False),
    (lambda session: session["end"].update(cause="process exited"), "not launched", False),
    (lambda session: session.update(delay_ns=MS), "only in part", False),
    (lambda session: session["end"].update(cause="interrupted"), "was interrupted", True),
    (lambda session: session["end"].update(cause="size limit"), "size limit", True),
    (lambda session: session["end"].update(exit_status=139), "exit status 139", True),
    (lambda session: session["end"].update(cause="a node failed"), "a node failed", True),
    (lambda session: session.pop("end"), "cut short", True),
])
def test_no_speedup_unless_both_ran_to_a_good_end(sonde, folder, runs, edit, reason, is_called_out):
    after = edited(runs[1].recording, folder, edit)
    change = diff(sonde, runs[0].recording, after, "--fail-if-slower", "5%", status=125)
    assert change.facts["speedup"] is None
    assert reason in change.json["summary"]
    assert ("unfinished-run" in change.findings) is is_called_out


def test_a_part_of_a_run_gives_no_speedup(sonde, record, runs):
    assert diff(sonde, *(run.recording for run in runs), "--to", "50ms").facts["speedup"] is None
    delayed = record("--delay", "10ms", "--", "sleep", "0.2")
    assert diff(sonde, runs[0].recording, delayed.recording).facts["speedup"] is None


def test_differences_are_listed(sonde, folder, runs):
    other = edited(runs[0].recording, folder, lambda session: session["machine"].update(cpu_model="Abacus"))
    change = diff(sonde, runs[0].recording, other)
    assert [(row["what"], row["after"]) for row in change.rows("differences")] == [("CPU Model", "Abacus")]
    assert "unlike-machines" in change.findings
    assert change.json["summary"] == "About as fast; no function changed by more than sampling noise."


def test_text_fits_80_columns(sonde, runs):
    lines = sonde.run("diff", *(run.recording for run in runs), env={"COLUMNS": "80"}).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert any(" -" in line and "multiply.isra.0" in line and "yes" not in line for line in lines)
    assert any("--fast" in line for line in lines[lines.index("What differs between the runs"):])


def test_a_run_without_samples_and_the_flame_graph(sonde, folder, record, runs):
    empty = record("--frequency", "1", "--", "true")
    assert diff(sonde, runs[0].recording, empty.recording).row("functions", function="steady")["change_s"] < 0
    sonde.run("diff", empty.recording, empty.recording, "-g")
    assert [path.suffix for path in folder.iterdir()] == [".html"]
