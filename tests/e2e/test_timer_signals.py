"""Where perf_event_open is forbidden, a launched program is sampled by timer signals, and cannot tell."""

import os
import shutil
import signal
import subprocess
import time

import pytest

from harness import NOBODY, TIMEOUT_S, Report

CLOCK_MONOTONIC_COARSE = 6
WORK_S = 0.2
FLAGS = ("-D_GNU_SOURCE", "-pthread")


@pytest.fixture
def contained(sonde, program):
    return sonde.under(program("forbid_perf.c"))


@pytest.fixture(params=["as it is", "ordinary user"])
def anyone(contained, request):
    return contained.as_ordinary_user() if request.param == "ordinary user" else contained


@pytest.fixture
def habits(program):
    return program("habits.c", *FLAGS)


def work_s(report):
    return report.share("work", "total_share") * report.facts["cpu_s"]


def has_note(report, *words):
    return any(all(word in note for word in words) for note in report.notes)


def record_and_compare(sonde, *command, **options):
    """The report of a command, which must print just what it does alone."""
    alone = sonde.execute([*sonde.command()[:-1], *command], **options)
    report = sonde.record("hotspot", "--", *command, status=alone.returncode, **options)
    assert report.process.stdout == alone.stdout
    assert [line for line in report.process.stderr.splitlines() if not line.startswith("sonde: ")] == []
    return report


def test_the_report_is_the_usual_one(anyone, program):
    report = anyone.record("hotspot", "--", program("busy.c", "-fomit-frame-pointer"), "paths", 150)
    assert has_note(report, "timer signals", "seccomp", "--cap-add PERFMON")
    assert report.share("heavy", "total_share") == pytest.approx(0.75, abs=0.12)
    assert report.share("light", "total_share") == pytest.approx(0.25, abs=0.12)
    assert report.share("mix") > 0.9
    assert report.rows("lines")[0]["file"].endswith("busy.c")
    assert report.facts["whole_stack_share"] > 0.98
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.1)
    tick_s = time.clock_getres(CLOCK_MONOTONIC_COARSE)
    assert report.facts["frequency_hz"] == min(999, round(1 / tick_s))


def test_threads_have_their_names_shares_and_stacks(sonde, program, habits):
    report = sonde.under(program("forbid_perf.c", "-DOLD_DOCKER")).record("hotspot", "--", habits, "threads")
    assert [row["name"] for row in report.rows("threads")] == ["worker", "habits"]
    assert report.share("work_in_thread", "total_share") == pytest.approx(0.75, abs=0.05)
    assert report.facts["whole_stack_share"] > 0.98


def test_children_are_followed_however_they_start(anyone, habits):
    report = record_and_compare(anyone, habits, "children")
    assert work_s(report) == pytest.approx(5 * WORK_S, rel=0.1)


@pytest.mark.parametrize("habit", [
    "block_and_reset", "exec_while_blocked", "sleeps", "small_stack", "own_profiler", "own_signal_stack",
    "coroutine", "close_all", "setgid_and_cancel", "hidden_thread",
])
def test_a_program_keeps_its_habits_and_is_sampled(contained, habits, habit):
    report = record_and_compare(contained, habits, habit)
    assert report.process.returncode == 0
    assert work_s(report) == pytest.approx(WORK_S, rel=0.25)


def test_a_handler_that_starts_at_the_same_tick_is_not_blamed(contained, habits):
    assert contained.record("hotspot", "--", habits, "signal_with_tick").share("work") > 0.8


def test_a_program_that_sets_its_own_filter_is_left_alone_from_then_on(contained, habits):
    report = contained.record("hotspot", "--", habits, "sandbox")
    assert has_note(report, "Not sampled: habits", "filter of its own")
    assert work_s(report) == pytest.approx(WORK_S, rel=0.2)


@pytest.mark.parametrize("variables", [{}, {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": ""}], ids=len)
@pytest.mark.parametrize("way", ["directly", "by exec", "by system"])
def test_a_program_sees_its_own_surroundings(optimised_sonde, program, habits, variables, way):
    command = {
        "directly": [habits, "look_around"],
        "by exec": ["env", habits, "look_around"],
        # A shell chooses the order of its variables.
        "by system": [habits, "shell_out", f"echo \"$0\"; '{habits}' look_around | sort; exit 3"],
    }[way]
    report = record_and_compare(optimised_sonde.under(program("forbid_perf.c")), *command, env=variables)
    assert work_s(report) > WORK_S / 2


def test_a_library_that_is_opened_later_is_named(anyone, habits, program):
    plugin = program("habits.c", *FLAGS, "-shared", "-fPIC", name="plugin.so")
    report = anyone.record("hotspot", "--", habits, "plugin", plugin)
    assert report.row("functions", function="work")["module"] == str(plugin)
    assert report.facts["whole_stack_share"] > 0.98


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_sanitized_program_works(contained, program, compiler):
    sanitized = program("habits.c", *FLAGS, "-fsanitize=address", compiler=compiler)
    assert work_s(record_and_compare(contained, sanitized, "threads")) == pytest.approx(4 * WORK_S, rel=0.15)


@pytest.mark.parametrize("launcher", [[], ["env"]], ids=["launched", "child"])
def test_a_static_program_runs_and_is_shown_as_not_sampled(contained, program, launcher):
    static = program("habits.c", *FLAGS, "-static", "-Wl,--no-warnings")
    report = record_and_compare(contained, *launcher, static, "look_around")
    assert has_note(report, str(static), "Not sampled", "statically")
    assert report.share("[not sampled]") > 0.9


def test_a_setuid_program_runs_and_is_shown_as_not_sampled(as_root, contained, habits, folder):
    setuid = shutil.copy(habits, folder)
    os.chown(setuid, NOBODY, NOBODY)
    os.chmod(setuid, 0o4755)
    report = record_and_compare(contained, setuid, "look_around")
    assert has_note(report, "Not sampled", "setuid")
    assert report.share("[not sampled]") > 0.9


def test_a_child_of_another_user_runs_as_it_would(as_root, contained, habits):
    report = record_and_compare(contained, "setpriv", f"--reuid={NOBODY}", habits, "look_around")
    assert has_note(report, "Not sampled", "another user")


def start_until_told(sonde, habits, more_work_ms, *options):
    process = sonde.start("hotspot", "--format", "json", "--output-file", "report.json", *options,
                          "--", habits, "until_told", more_work_ms,
                          stdin=subprocess.PIPE, start_new_session=True)
    assert process.stdout.readline() == "started\n"
    return process


def test_the_program_outlives_sonde(contained, habits):
    process = start_until_told(contained, habits, 100)
    process.kill()
    process.wait()
    assert process.communicate(timeout=TIMEOUT_S) == ("finished\n", "")


def test_the_program_does_not_wait_for_a_stalled_sonde(contained, habits, folder):
    if os.cpu_count() > 4:
        pytest.skip("the channel of a larger machine takes too long to fill")
    process = start_until_told(contained, habits, 3500)
    process.send_signal(signal.SIGSTOP)
    try:
        process.stdin.close()
        assert process.stdout.readline() == "finished\n"
    finally:
        process.send_signal(signal.SIGCONT)
    assert process.wait(TIMEOUT_S) == 0
    report = Report((folder / "report.json").read_text())
    assert report.facts["lost_samples"] > 0 and report.share("[lost samples]") > 0


def test_ctrl_c_gives_a_report(contained, habits, folder):
    process = start_until_told(contained, habits, 0)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(TIMEOUT_S) == 128 + signal.SIGINT
    assert Report((folder / "report.json").read_text()).share("work", "total_share") > 0


def test_only_the_chosen_time_is_sampled(contained, habits, folder):
    process = start_until_told(contained, habits, 0, "--delay", "300ms", "--duration", "600ms", "--no-stacks")
    assert any("still runs" in line for line in process.stderr)
    assert process.communicate(timeout=TIMEOUT_S)[0] == "finished\n"
    report = Report((folder / "report.json").read_text())
    assert report.facts["end_cause"] == "time up"
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.3, abs=0.05)
    assert report.share("work") > 0.5 and not report.share("main", "total_share")


def test_intervals_and_a_lower_rate(contained, habits):
    text = contained.run("hotspot", "--interval", "200ms", "--", habits, "threads").stdout
    assert text.count(" work ") > 2
    report = contained.record("hotspot", "--frequency", 50, "--", habits, "threads")
    assert report.facts["samples"] == pytest.approx(50 * 4 * WORK_S, abs=5)


def test_a_dry_run_and_the_doctor_tell_of_it(contained):
    assert "timer signals" in contained.run("hotspot", "--dry-run", "--", "true").stdout
    diagnosis = contained.run("doctor").stdout
    assert "seccomp" in diagnosis and "timer signals stand in" in diagnosis and "sysctl" not in diagnosis


@pytest.mark.parametrize("arguments, words", [
    (["--pid", os.getpid()], "not launched"),
    (["--all-cpus", "--dry-run"], "whole CPUs"),
    (["--event", "page-faults", "true"], "'page-faults'"),
    (["--collection-range", "user", "true"], "mode"),
])
def test_what_signals_cannot_do_is_refused_with_the_fix(contained, arguments, words):
    errors = contained.run("hotspot", *arguments, status=125).stderr
    assert words in errors and "seccomp" in errors and "--cap-add PERFMON" in errors
