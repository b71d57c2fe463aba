"""Timer signals on AArch64, and on a kernel that sends them from the tick itself."""

import pytest

from lab import ARM, ARM_LINUX_5_10, on


@on(ARM, ARM_LINUX_5_10)
def test_timer_signals_give_whole_stacks_and_leave_sleeps_alone(sonde, guest_program, busy):
    contained = sonde.under(guest_program("forbid_perf.c"))
    report = contained.record("hotspot", "--", busy, "paths", 20)
    assert any("timer signals" in note for note in report.notes)
    assert report.facts["whole_stack_share"] > 0.95
    in_main = report.share("main", "total_share")
    assert report.share("heavy", "total_share") / in_main == pytest.approx(0.75, abs=0.15)

    habits = guest_program("habits.c", "-D_GNU_SOURCE", "-pthread")
    assert contained.record("hotspot", "--", habits, "sleeps").process.stdout == "interrupted: 0\n"
    report = contained.record("hotspot", "--", habits, "threads")
    in_thread_s = report.share("work_in_thread", "total_share") * report.facts["cpu_s"]
    assert in_thread_s == pytest.approx(0.6, rel=0.3)
    assert report.facts["whole_stack_share"] > 0.9
    report = contained.record("hotspot", "--", habits, "signal_with_tick")
    assert report.share("do_nothing") < report.share("work")


@on(ARM)
def test_timer_signals_stand_in_where_the_sysctl_forbids_all(sonde, guest, busy, undo):
    undo("sysctl kernel.perf_event_paranoid=2")
    guest.run("sysctl kernel.perf_event_paranoid=3")
    report = sonde.as_ordinary_user().record("hotspot", "--", busy, "paths", 20)
    assert any("timer signals" in note and "perf_event_paranoid" in note for note in report.notes)
    assert report.share("mix") > 0
