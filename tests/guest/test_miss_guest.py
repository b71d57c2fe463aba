"""Decoding at samples and the heap library on AArch64.

QEMU takes an interrupt only after a branch, so this checks addresses, strides and names, but not where a
real core stops.
"""

from lab import ARM, on


@on(ARM)
def test_samples_are_decoded(sonde, guest_program):
    misses = guest_program("misses.c", "-D_GNU_SOURCE", "-pthread", "-fno-ipa-cp")
    report = sonde.record("miss", "--source", "timer", "--", misses, "column", 4)
    column = max(report.rows("lines", function="by_column"), key=lambda row: row["share"])
    assert column["stride_bytes"] == 32000
    assert report.row("objects", object=column["object"])["allocated_in"] == "walk_grid"

    report = sonde.record("miss", "--source", "timer", "--", misses, "list", 10)
    chase = max(report.rows("lines", function="chase"), key=lambda row: row["share"])
    assert chase["chased"]
    assert report.row("objects", object=chase["object"])["allocated_in"] == "make_list"
