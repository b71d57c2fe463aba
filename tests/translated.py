"""Hold a report against what a program in the manner of programs/translated.c says that it did."""

import re

CLAIM = re.compile(r"^(flops|bytes|lines) (\w+) (\d+)$", re.MULTILINE)


def claims(output, kind):
    """By function."""
    return {function: int(count) for each, function, count in CLAIM.findall(output) if each == kind}


def check_run(report, output, errors=""):
    """Every count is exact. A claim that varies from run to run is among the program's `errors`."""
    assert claims(output, "flops")
    for kind in "flops", "bytes":
        claimed = claims(output + errors, kind)
        counted = {function: sum(row[kind] or 0 for row in report.rows("functions", function=function))
                   for function in claimed}
        assert counted == claimed, kind
