"""`sonde locks` on AArch64, and on an older kernel."""

import json

import pytest

from lab import ARM, ARM_LINUX_5_10, on


def check_waits(report, skipped=()):
    truths = [json.loads(line) for line in report.process.stdout.splitlines()]
    truths = [truth for truth in truths
              if truth.get("lock", "").endswith("_lock") and truth["lock"] not in skipped]
    assert len(truths) >= 6
    for truth in truths:
        row = report.row("locks", lock=truth["lock"])
        assert row["wait_s"] == pytest.approx(truth["wait_s"], rel=0.05)
        assert row["holder"] == "slow_update"
    path = report.row("paths", lock="table_lock", role="waiter")["path"]
    assert path.startswith("main → ") and path.endswith("quick_lookup")
    assert report.row("idle", object="work_ready")["waiter"] == "await_work"


@on(ARM)
def test_the_library_times_locks_and_changes_nothing(sonde, guest, guest_program):
    user = sonde.as_ordinary_user()
    check_waits(user.record("locks", "--", guest_program("waits.c", "-pthread"), "kinds", 4))
    edges = guest_program("waits_edges.c", "-pthread")
    alone = guest.run(f"{edges} || true").stdout
    assert user.run("locks", "--no-report", "--", edges, status=3).stdout == alone


@on(ARM_LINUX_5_10)
def test_tracepoints_time_a_static_program_and_the_whole_system(sonde, guest_program):
    static = guest_program("waits.c", "-pthread", "-static")
    check_waits(sonde.record("locks", "--", static, "kinds", 4), skipped=["spin_lock"])
    whole = sonde.record("locks", "--all-cpus", "--", static, "one", 4)
    assert whole.row("locks", lock="table_lock")["holder"] == "slow_update"
