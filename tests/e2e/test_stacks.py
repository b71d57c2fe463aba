"""Stacks are whole, or counted as cut."""

import pytest
from pytest import approx


@pytest.fixture
def profile(sonde, program):
    return lambda *arguments, flags=(): sonde.record(
        "hotspot", program("hard_stacks.c", "bare_x86.S", "-fno-ipa-cp", "-fno-ipa-sra", *flags), *arguments
    )


def assert_whole(report):
    assert report.facts["whole_stack_share"] > 0.98
    assert report.share("entry", "total_share") > 0.9


@pytest.mark.parametrize(
    "mode, function",
    [
        ("libc", "compare"),
        ("large-frames", "descend"),
        ("signal", "handle"),
        ("vdso", "read_clock"),
        ("plt", "call_stubs"),
        ("assembly-leaf", "bare_leaf"),
        ("assembly-caller", "bare_caller"),
    ],
)
def test_whole_stacks(profile, mode, function):
    report = profile(mode)
    assert_whole(report)
    assert report.share(function, "total_share") > 0


@pytest.mark.parametrize(
    "flags",
    [
        *(
            f"-fuse-ld={linker} {layout}"
            for linker in ("bfd", "lld", "mold")
            for layout in ("-pie", "-no-pie")
        ),
        "-static",
        "-fno-omit-frame-pointer",
        "-fno-asynchronous-unwind-tables",
    ],
)
def test_any_way_of_linking(profile, flags):
    report = profile("plt", flags=tuple(flags.split()))
    assert_whole(report)
    assert report.share("call_stubs", "total_share") > 0.9


@pytest.mark.parametrize("mode, function", [("coroutine", "__start_context"), ("signal", "__restore_rt")])
def test_return_address_that_no_call_made(profile, mode, function):
    report = profile(mode)
    assert report.facts["whole_stack_share"] > 0.98
    assert report.share(function, "total_share") > 0.9


def test_vfork(profile, as_root):
    report = profile("vfork")
    assert report.facts["whole_stack_share"] > 0.95
    assert report.share("vfork_often", "total_share") > 0.5


def test_recursion_counts_once(sonde, profile):
    report = profile("recursion", 900)
    assert_whole(report)
    assert report.share("descend", "total_share") == approx(report.share("leaf", "total_share"), abs=0.01)
    stacks = sonde.report(report.recording, "--table", "stacks")
    assert len(stacks.rows("stacks", function="descend")) == 900


@pytest.mark.parametrize("arguments", [["huge-frame"], ["recursion", 20000]])
def test_cut_stacks_hang_under_one_root(sonde, profile, arguments):
    report = profile(*arguments)
    assert report.facts["whole_stack_share"] < 0.1
    assert report.share("[truncated]", "total_share") == approx(
        1 - report.facts["whole_stack_share"], abs=0.06
    )
    assert report.share("leaf") > 0.85
    assert any("[truncated]" in note for note in report.notes)
    roots = {
        row["function"] for row in sonde.report(report.recording, "--table", "stacks").rows("stacks", depth=0)
    }
    assert not roots & {"descend", "leaf"}


def test_libraries_that_take_turns_at_one_address(profile, program):
    libraries = [
        program("plugin.c", "-shared", "-fPIC", f"-DNAME={name}", name=f"{name}.so")
        for name in ("one", "two")
    ]
    report = profile("dlopen", *libraries)
    assert_whole(report)
    for name, library in zip(("one", "two"), libraries):
        assert report.row("functions", function=name, module=str(library))["self_share"] == approx(
            0.5, abs=0.06
        )


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_overloads_and_exceptions(sonde, program, compiler):
    flags = ["-fno-ipa-sra", "-fno-ipa-cp"] if compiler == "g++" else []
    report = sonde.record("hotspot", program("cplusplus.cpp", *flags, compiler=compiler))
    overloads = {
        row["variant"]: row["self_share"]
        for row in report.rows("functions", function="shapes::Grid<double>::fill")
    }
    assert overloads == {"(int)": approx(1 / 3, abs=0.05), "(char const*)": approx(1 / 3, abs=0.05)}
    assert report.share("catcher", "total_share") == approx(1 / 3, abs=0.06)
    assert report.facts["whole_stack_share"] > 0.97


def test_stripped_program_has_one_row_a_function(sonde, program):
    stripped = program("known_shares.c", "-pthread", "-s")
    report = sonde.record("hotspot", stripped)
    rows = report.rows("functions", module=str(stripped))[:3]
    assert [row["self_share"] for row in rows] == approx([0.6, 0.3, 0.1], abs=0.04)
    assert all(row["function"].startswith("known_shares+0x") for row in rows)
    assert report.facts["whole_stack_share"] > 0.99
