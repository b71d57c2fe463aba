"""`sonde run` as a whole. The witnesses are the programs' own clocks, and each member's own report."""

import shlex

from pytest import approx

from harness import running


def test_one_screen_leads_to_the_members_report(sonde, program, folder):
    shown = sonde.run("run", "-o", "the run", "--", program("waits.c", "-pthread"), "one")
    lines = shown.stdout.splitlines()
    assert len(lines) <= 50 and "table_lock in slow_update at waits.c:" in shown.stdout
    assert "table_lock" not in shown.stderr
    assert "<!doctype html>" in (folder / "the run/the run.html").read_text().lower()
    assert shlex.split(lines[-1]) == ["sonde", "report", "-i", "the run", "--task", "locks"]

    report, locks = sonde.report("the run"), sonde.report("the run", "--task", "locks")
    assert report.rows("locks.locks") == locks.rows("locks")
    assert 0 < report.findings["lock-contention"]["gain_s"] <= locks.row("locks")["wait_s"]
    assert "not of sched" in sonde.run("report", "-i", "the run", "--task", "sched", status=2).stderr


def test_the_profile_is_hotspots(sonde, program):
    report = sonde.record("run", "-o", "the run", "--", program("waits.c", "-pthread"), "atomic", 5_000_000)
    assert report.rows("functions") == sonde.report("the run", "--task", "hotspot").rows("functions")
    hottest = report.rows("functions")[0]["function"]
    assert sonde.report("the run", "--function", hottest).rows("callers") == \
        sonde.report("the run", "--task", "hotspot", "--function", hottest).rows("callers")


def test_openmp_stacks_are_as_they_would_be_alone(sonde, program):
    loop = program("omp_loop.c", "-fopenmp")
    report = sonde.record("run", "--no-page", "--", loop, 400000000, env={"OMP_NUM_THREADS": "2"})
    lines = sonde.run("report", report.recording, "--format", "folded").stdout.splitlines()
    stacks = [line.rpartition(" ")[0].split(";") for line in lines]
    working = [stack for stack in stacks if stack[-1].startswith("main._omp_fn")]
    assert ["main", "GOMP_parallel"] in [stack[-3:-1] for stack in working]
    assert not [stack for stack in working if "run_share" in stack]


def test_the_time_adds_up(sonde):
    report = sonde.record("run", "--no-page", "--", "sh", "-c", "sleep 0.4; exit 3", status=3)
    rows = report.rows("time")
    assert sum(row["time_s"] for row in rows) == approx(report.facts["elapsed_s"], rel=0.02)
    assert rows[-1]["state"].startswith("Blocked") and rows[-1]["time_s"] >= 0.3
    assert report.json["next_command"] == "sonde sched sh -c 'sleep 0.4; exit 3'"
    assert not list(report.recording.glob("*.html"))
    assert report.json["summary"].startswith("The program ended with status 3. ")


def test_each_interval_adds_up(sonde):
    with running("sh", "-c", "while :; do :; done") as busy:
        report = sonde.record("run", "--no-page", "-p", busy.pid, "-d", "300ms", "-i", "100ms")
    for part in report.json["intervals"]:
        assert sum(row["share"] for row in part["tables"]["time"]["rows"]) == approx(1, abs=0.02)


def test_a_crash_at_the_start_is_not_taken_for_a_profile(optimised_sonde):
    crash = "ulimit -c 0; kill -SEGV $$"
    shown = optimised_sonde.run("run", "--no-page", "sh", "-c", crash, status=139).stdout
    assert "The program ended with status 139. Too little ran" in shown and "Functions" not in shown


def test_a_lock_goes_by_the_function_that_the_program_called(sonde, program):
    report = sonde.record("run", "--no-page", "--", program("waits.c", "-pthread"), "mutex", 3_000_000)
    in_libc = [row["function"] for row in report.rows("functions")
               if "libc" in (row["module"] or "") and row["self_share"]]
    assert "pthread_mutex_lock" in in_libc and "pthread_mutex_trylock" not in in_libc


def test_pythons_join_is_no_contention(sonde):
    script = "import threading, time\nt = threading.Thread(target=time.sleep, args=[.3])\nt.start(); t.join()"
    report = sonde.record("run", "--no-page", "--", "/usr/bin/python3", "-S", "-c", script)
    assert "lock-contention" not in sonde.report(report.recording, "--task", "locks").findings


def test_what_cannot_be_watched_is_named(user_sonde, sonde, program):
    with running("sh", "-c", "while :; do :; done") as busy:
        attached = sonde.record("run", "--no-page", "-p", busy.pid, "-d", "200ms")
    assert attached.facts["samples"] > 0 and any("only in a program that" in note for note in attached.notes)
    assert "not of locks" in sonde.run("report", "-i", attached.recording, "--task", "locks", status=2).stderr

    static = user_sonde.record("run", "--no-page", "--", program("waits.c", "-pthread", "-static"), "one")
    assert "lock-contention" not in static.findings and any("'locks' is left out" in n for n in static.notes)


def test_time_in_the_kernel_is_busy_though_it_is_not_sampled(user_sonde):
    facts = user_sonde.record("run", "--no-page", "dd", "if=/dev/zero", "of=/dev/null", "count=300000").facts
    assert facts["busy_s"] == approx(facts["cpu_s"], rel=0.05)


def test_a_redacted_run_keeps_its_arguments_to_itself(sonde):
    report = sonde.record("run", "--no-page", "--", "sh", "-c", "sleep 0.3", "hunter2")
    assert "hunter2" in report.json["next_command"]
    assert "hunter2" not in sonde.run("report", "-i", report.recording, "--redact", "--format", "json").stdout


def test_a_job_is_measured_again_as_a_job(sonde):
    launch = "mpirun.mpich -n 2 sleep 0.3"
    report = sonde.record("run", "--no-page", *launch.split())
    assert report.json["next_command"] == f"sonde sched --job {launch}"
    # One rank's recording, like that of a Sonde under a launcher, knows only how many there were.
    rank = sonde.report(report.recording, "--part", "1")
    assert rank.json["next_command"] == "sonde sched --job mpirun -n 2 sleep 0.3"
    assert "0.3" not in sonde.report(report.recording, "--redact").json["next_command"]


def test_the_command_names_the_package_and_the_rank(sonde, program):
    sonde.run("run", "--no-page", "--package", "-o", "job", "mpirun.mpich", "-n", "1",
              program("waits.c", "-pthread"), "one")
    command = sonde.report("job.tar").json["next_command"]
    assert command == "sonde report -i job.tar --part 0 --task locks"
    assert "table_lock" in sonde.run(*command.split()[1:]).stdout
