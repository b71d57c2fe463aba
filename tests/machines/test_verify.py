"""`sonde doctor --verify` on the host, which may have no PMU. tests/guest/ has those that do."""

import json
from pathlib import Path

import pytest

from harness import Report, new_folder

MINE = """
metrics:
  mine:
    fault_rate: { formula: page-faults / duration_time, verify: Faults / duration_time, unit: per_second }
    doubled_faults: { formula: 2 * page-faults, verify: faults, unit: count }
    absent: { formula: "no_such_pmu@event=1@", verify: flops }
    no_flops: { formula: page-faults, verify: flops }
    unknown: page-faults + 1
"""


def verify(sonde, *arguments, **options):
    return Report(sonde.run("doctor", "--verify", "--format", "json", *arguments, **options).stdout)


def test_right_wrong_and_unchecked_metrics_are_told_apart(user_sonde, folder):
    (folder / "mine.yaml").write_text(MINE)
    temporary = new_folder(folder, 0o777)
    report = verify(user_sonde, "--cpu-model", "generic", "--config", "mine.yaml", status=1,
                    env={"TMPDIR": str(temporary)})

    verdicts = {row["metric"]: row["verdict"] for row in report.rows("metrics")}
    expected = {"page_faults": "right", "context_switches": "right", "fault_rate": "right",
                "doubled_faults": "wrong", "absent": "not checked", "unknown": "not checked"}
    assert {metric: verdicts[metric] for metric in expected} == expected
    assert "no_such_pmu" in report.row("metrics", metric="absent")["reason"]
    assert not report.rows("checks", metric="absent")
    doubled = report.row("checks", metric="doubled_faults")
    assert doubled["measured"] == pytest.approx(2 * doubled["known"], rel=0.05)
    assert "doubled_faults" in [finding["where"] for finding in report.json["findings"]]
    assert report.facts["wrong"] == len(report.rows("metrics", verdict="wrong"))
    flags = Path("/proc/cpuinfo").read_text().split()
    widths = 2 + ("fma" in flags) + ("avx512f" in flags)
    assert len(report.rows("checks", metric="no_flops")) == 2 * widths
    assert not list(temporary.iterdir())


@pytest.mark.parametrize("formula", ["flop", "faults +", "faults / flops", "3", "duration_time"])
def test_a_verify_that_no_work_answers_is_refused(sonde, folder, formula):
    metric = {"formula": "page-faults", "verify": formula}
    (folder / "mine.json").write_text(json.dumps({"metrics": {"mine": {"odd": metric}}}))
    message = sonde.run("doctor", "--verify", "--config", "mine.json", status=2).stderr
    assert "mine.json" in message and f"odd, '{formula}'" in message
