"""Programs behave under the translator as they do alone, and what it counts is exact."""

import json
import platform

import pytest

from harness import ROOT, Report, Sonde, new_folder
from made_up_roofs import recording_with_roofs
from translated import check_run, claims

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


@pytest.fixture(scope="module")
def roofs(optimised_binary, public_folder):
    recording = recording_with_roofs(Sonde(optimised_binary, new_folder(public_folder, 0o755)))
    for file in (recording, *recording.iterdir()):
        file.chmod(0o755)
    return recording


def as_roofline(recording):
    """`miss` traces from the start, which `roofline` does not, and records the same counts."""
    file = next(recording.glob("*.ses"))
    file.write_text(json.dumps({**json.loads(file.read_text()), "task": "roofline"}))
    return recording


@pytest.fixture
def count(sonde, roofs):
    """The report of a command whose output and status are the same as without Sonde."""
    def run(*command, traces=False, by=sonde):
        alone = sonde.execute([str(word) for word in command])
        task = (["miss", "--source", "model"] if traces else
                ["roofline", "--method", "translator", "--no-cache-model", "--roofs", roofs])
        first = by.record(*task, "--", *command, status=alone.returncode)
        assert first.process.stdout == alone.stdout
        report = sonde.report(as_roofline(first.recording)) if traces else first
        report.process = first.process
        return report
    return run


def check(report):
    check_run(report, report.process.stdout, report.process.stderr)
    assert not [note for note in report.notes if "natively" in note or "missing" in note]


def plugins(program):
    return [program("translated_plugin.c", "-shared", "-fPIC", f"-DNAME=in_plugin_{n}", f"-DTIMES={n}")
            for n in (1, 2)]


@pytest.mark.parametrize("flags, traces", [(("-pie",), False), (("-no-pie", "-fno-pie"), True)])
def test_threads_signals_jumps_children_and_plugins(count, program, flags, traces):
    check(count(program("translated.c", "-rdynamic", *flags), *plugins(program), traces=traces))


def test_an_ordinary_user(count, program, user_sonde):
    check(count(program("translated.c", "-rdynamic", "-pie"), *plugins(program), by=user_sonde))


def test_a_plugin_that_a_native_thread_replaced_is_not_run_from_its_old_copy(count, program):
    report = count(program("translated.c", "-rdynamic", "-pie"), "unseen", *plugins(program))
    assert claims(report.process.stdout, "flops") == {"in_plugin_1": 100000, "in_plugin_2": 200000}
    assert report.row("functions", function="in_plugin_1")["flops"] == 100000
    assert any("replaced unseen" in note for note in report.notes)


def test_exceptions(count, program):
    check(count(program("translated.cpp", "-fnon-call-exceptions")))


@on_x86
@pytest.mark.parametrize("traces", [False, True])
def test_odd_instructions_masks_and_gathers(count, program, traces):
    report = count(program("x86_hazards.c", "x86_hazards.S"), traces=traces)
    check(report)
    assert "wrong registers 0" in report.process.stdout
    for function, lines in claims(report.process.stdout, "lines").items() if traces else ():
        assert report.row("functions", function=function)["l2_bytes"] == pytest.approx(64 * lines, rel=0.02)


@on_x86
def test_bytes_that_may_be_too_many_are_shown(count, program):
    report = count(program("x86_masked_loads.c"))
    assert report.facts["masked_share"] == 0 and report.facts["masked_bytes_share"] > 0.95
    assert any("every lane" in note for note in report.notes)


@on_x86
def test_generated_code_is_uncounted_and_other_threads_go_on(count, program):
    report = count(program("x86_hazards.c", "x86_hazards.S"), "generated")
    check_run(report, report.process.stdout)
    assert report.facts["uncounted_share"] > 0.8
    assert any("generated" in note for note in report.notes)


@on_x86
def test_a_restartable_sequence_is_restarted(count, program):
    assert any("natively" in note for note in count(program("x86_restartable.c")).notes)


@on_x86
def test_without_zydis_figures_are_missing_and_the_cause_is_named(sonde, folder, program):
    (folder / "libZydis.so.4.0").touch()
    broken = {"LD_LIBRARY_PATH": str(folder)}
    report = sonde.record("miss", "--source", "model", "--", program("omp_loop.c", "-fopenmp"), 50000000,
                          env=broken)
    assert report.facts["samples"] > 0 and report.facts["stall_share"] is None
    assert any("libzydis4.0" in note for note in report.notes)
    doctor = Report(sonde.run("doctor", "--format", "json", env=broken).stdout)
    assert any("libzydis4.0" in note for note in doctor.notes)
    launched, attached = (row for row in doctor.rows("features") if row["task"] == "roofline")
    assert not launched["available"] and "libzydis4.0" in launched["cause"] and attached["instead"] is None


@on_x86
def test_a_report_without_zydis_says_that_it_lacks_loops(sonde, folder):
    (folder / "libZydis.so.4.0").touch()
    words = ("report", "-i", ROOT / "tests/recordings/0.3.0/run.tar", "--format", "json")
    for env, is_lacking in ({"LD_LIBRARY_PATH": str(folder)}, True), ({}, False):
        notes = Report(sonde.run(*words, env=env).stdout).notes
        assert any("Loops" in note and "libzydis4.0" in note for note in notes) == is_lacking


def test_a_static_program_is_uncounted(count, program):
    report = count(program("translated.cpp", "-fnon-call-exceptions", "-static"))
    assert report.facts["flops"] is None
    assert any("static" in note for note in report.notes)


def test_samples_fall_on_the_programs_own_lines(count, program):
    report = count(program("translated.c", "-rdynamic", "-pie"), "long")
    assert report.row("functions", function="in_executed")["share"] > 0.8
    assert report.row("loops", function="in_executed")["share"] > 0.8
    assert report.facts["uncounted_share"] < 0.1


REAL_PROGRAMS = {
    "python3": ["/usr/bin/python3", "-S", "-c", "import os, threading; from sys import exit; "
                "t = threading.Thread(target=print, args=[sum(x ** 0.5 for x in range(9999))]); "
                "t.start(); t.join(); exit(os.system('exit 4') >> 8)"],
    "perl": ["perl", "-e", "$SIG{USR1} = sub { die 'up' }; eval { kill USR1 => $$; sleep 9 }; "
             "print $@, join ',', sort map { sqrt } 1 .. 999; exit 2"],
    "sqlite3": ["sqlite3", ":memory:", "with recursive n(i) as (select 1 union all select i + 1 from n "
                "where i < 9999) select avg(i * 0.5), group_concat(i % 7) from n"],
    "xz": ["sh", "-c", f"xz -T2 --block-size=4096 -c {ROOT / 'LICENSE'} | cksum"],
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_real_programs(count, name):
    report = count(*REAL_PROGRAMS[name])
    assert report.process.stdout and report.facts["bytes"] > 1e6
    assert not [note for note in report.notes if "natively" in note or "missing" in note]
