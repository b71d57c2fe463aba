"""What the tests of `sonde sched` share. The witness is known_waits.c, whose threads measure themselves."""

import json

from pytest import approx

STATES = ("running_s", "runnable_s", "blocked_s", "unknown_s")


def witnessed(report):
    """Each thread's row, beside what it said of itself."""
    said = [json.loads(line) for line in report.process.stdout.splitlines()]
    assert said
    return [(report.row("threads", tid=own["tid"]), own) for own in said]


def assert_no_time_is_left_out(report):
    for row in report.rows("threads"):
        assert all_seconds(row) == approx(row["lifetime_s"], abs=1e-6), row


def assert_agrees_with_the_kernel(report, slack_s):
    """`slack_s` is for a thread's first and last moments, which it cannot measure, and for stolen time."""
    assert_no_time_is_left_out(report)
    assert report.facts["unknown_s"] == report.facts["lost_records"] == 0
    for row, own in witnessed(report):
        # A thread may be made to wait for a CPU once more after it has spoken.
        unseen_s = slack_s + (row["max_delay_s"] or 0)
        assert row["lifetime_s"] == approx(own["lifetime_s"], rel=0.01, abs=unseen_s)
        assert row["running_s"] == approx(own["cpu_s"], rel=0.1, abs=slack_s)
        assert row["runnable_s"] == approx(own["delay_s"], rel=0.05, abs=unseen_s)
        assert 0 <= row["voluntary_switches"] - own["voluntary"] <= 3
        assert 0 <= row["forced_switches"] - own["forced"] <= 3


def all_seconds(values):
    return sum(values[state] for state in STATES)


def stretches_seconds(stretches):
    return sum(stretch["end_s"] - stretch["start_s"] for stretch in stretches)
