"""Profiles of a launched program: on cycles with the Arm PMU driver, and on other kernels than the host's."""

import pytest

from harness import ROOT
from lab import ARM, ARM_LINUX_5_10, ARM_SIGNING_16K, X86, on

ROUNDS = 10


def assert_true_paths(report):
    """Shares are taken of the time in `main`, as loading the program takes some too."""
    in_main = report.share("main", "total_share")
    assert report.facts["samples"] > 200
    assert report.facts["whole_stack_share"] > 0.99
    assert in_main > 0.85
    assert report.share("heavy", "total_share") / in_main == pytest.approx(0.75, abs=0.03)
    assert report.share("light", "total_share") / in_main == pytest.approx(0.25, abs=0.03)
    assert report.share("work", "total_share") / in_main > 0.9


def assert_all_under(report, function):
    assert report.facts["whole_stack_share"] > 0.99
    assert report.share("main", "total_share") > 0.85
    assert report.share(function, "total_share") > 0.99 * report.share("main", "total_share")


@pytest.fixture
def detours(guest_program, machine):
    """Built as distributions build, with frame records, where addresses are signed; elsewhere without."""
    flag = "-mbranch-protection=standard" if machine == ARM_SIGNING_16K else "-fomit-frame-pointer"
    return guest_program("arm_detours.c", "arm_detours.S", "-fno-builtin", flag)


@on(ARM, ARM_LINUX_5_10, ARM_SIGNING_16K)
def test_cycles_give_whole_stacks_inlines_and_lines(sonde, busy):
    report = sonde.record("hotspot", "--", busy, "paths", ROUNDS)
    assert report.facts["event"] == "cycles"
    assert report.facts["sampled_cpu_s"] == pytest.approx(report.facts["cpu_s"], rel=0.1)
    assert_true_paths(report)

    source = (ROOT / "tests/programs/busy.c").read_text().splitlines()
    hottest = max(report.rows("lines"), key=lambda row: row["self_share"])
    assert hottest["function"] == "mix"
    assert hottest["file"].endswith("busy.c")
    assert source[hottest["line"] - 1].endswith("// hot")


@on(X86)
def test_timer_stands_in_without_a_pmu(sonde, busy):
    report = sonde.record("hotspot", "--", busy, "paths", ROUNDS)
    assert "clock" in report.facts["event"]
    assert any("timer" in note for note in report.notes)
    assert_true_paths(report)


# 0x11 is CPU_CYCLES in the Arm architecture.
@on(ARM)
@pytest.mark.parametrize("event", ["cpu_cycles", "r11"])
def test_event_by_sysfs_alias_or_raw_code(sonde, busy, event):
    report = sonde.record("hotspot", "-e", event, "--", busy, "paths", ROUNDS)
    assert report.facts["event"] == event
    assert_true_paths(report)


@on(ARM)
def test_list_has_the_events_of_sysfs(sonde):
    assert "stall_backend" in sonde.run("hotspot", "list").stdout


@on(ARM)
def test_event_that_the_pmu_lacks_is_refused_by_name(sonde, busy):
    refusal = sonde.run("hotspot", "-e", "branch-misses", "--", busy, "paths", 1, status=125)
    assert "branch-misses" in refusal.stderr


@on(ARM_SIGNING_16K)
@pytest.mark.parametrize("protection", ["standard", "pac-ret+leaf+b-key"])
def test_signed_return_addresses(sonde, guest_program, protection):
    signed = guest_program("busy.c", "-fomit-frame-pointer", f"-mbranch-protection={protection}")
    assert_true_paths(sonde.record("hotspot", "--", signed, "paths", ROUNDS))


@on(ARM_SIGNING_16K)
def test_stacks_lead_through_a_frame_of_sve_vectors(sonde, guest_program):
    spill = guest_program("arm_sve_spill.c", "-fomit-frame-pointer", "-march=armv8.2-a+sve")
    report = sonde.record("hotspot", "--", spill)
    assert report.share("main", "total_share") >= report.share("spin") > 0.5


@on(ARM, ARM_LINUX_5_10, ARM_SIGNING_16K)
def test_stacks_lead_out_of_the_vdso(sonde, busy):
    report = sonde.record("hotspot", "--", busy, "clock", ROUNDS)
    assert report.row("modules", module="[vdso]")["self_share"] > 0.2
    assert report.facts["whole_stack_share"] > 0.95
    assert report.share("read_clock", "total_share") > 0.6


@on(ARM, ARM_LINUX_5_10, ARM_SIGNING_16K)
def test_stacks_lead_through_a_signal_handler(sonde, detours):
    report = sonde.record("hotspot", "--", detours, "signal")
    in_handler = report.share("handle_alarm", "total_share")
    assert in_handler > 0.2
    assert report.share("await_alarms", "total_share") > in_handler + report.share("await_alarms") - 1e-6
    assert_all_under(report, "await_alarms")


@on(ARM, ARM_SIGNING_16K)
def test_stacks_lead_out_of_plt_stubs(sonde, detours):
    report = sonde.record("hotspot", "--", detours, "plt")
    assert report.share("labs@plt") > 0.1
    assert_all_under(report, "call_library")


@on(ARM, ARM_SIGNING_16K)
def test_stacks_lead_through_assembly_without_tables(sonde, detours):
    report = sonde.record("hotspot", "--", detours, "assembly")
    chain = ["call_assembly", "with_record", "without_record", "with_variable_frame", "called_back", "leaf"]
    for caller, callee in zip(chain, chain[1:]):
        assert report.share(callee) > 0.03
        below = report.share(caller, "total_share") - report.share(caller)
        assert below == pytest.approx(report.share(callee, "total_share"), abs=0.01)
    assert_all_under(report, "call_assembly")


@on(ARM, ARM_LINUX_5_10, X86)
def test_kernel_frames_hang_under_their_caller(sonde, busy):
    report = sonde.record("hotspot", "--", busy, "kernel", ROUNDS)
    in_kernel = report.share("vfs_read", "total_share")
    assert in_kernel > 0.5
    assert report.share("read_zeros", "total_share") > 0.95 * in_kernel


@on(ARM, ARM_SIGNING_16K)
def test_ordinary_user(sonde, busy):
    report = sonde.as_ordinary_user().record("hotspot", "--", busy, "paths", ROUNDS)
    assert report.facts["event"] == "cycles"
    assert_true_paths(report)


@on(ARM)
def test_ordinary_user_sees_how_much_time_the_kernel_took(sonde, busy):
    report = sonde.as_ordinary_user().record("hotspot", "--", busy, "kernel", ROUNDS)
    assert report.rows("functions", function="vfs_read") == []
    unsampled = [row for row in report.rows("functions") if "kernel" in row["function"]]
    assert sum(row["self_share"] for row in unsampled) > 0.5
