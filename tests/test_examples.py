"""Runs the tutorials in examples/ as a reader would, and looks in the output for the words that they show."""

import re
import shutil

import pytest

from harness import ROOT
from hpc_library.measured import QUIET_MPI

EXAMPLES = ROOT / "examples"
# It needs several nodes: guest/test_numafast_guest.py runs it.
IN_A_GUEST = {"numa"}
TUTORIALS = sorted(page.parent.name for page in EXAMPLES.glob("*/README.md"))

BLOCK = re.compile(r"^```(?:console)?\n(.*?)^```", re.DOTALL | re.MULTILINE)
FINDING = re.compile(r"^([a-z-]+) \((?:high|medium|low)\): (.*)", re.MULTILINE)
TABLE = re.compile(r"^[A-Z][\w ]+?(?= \((?:counted|sampled|modelled|first)\b.*\)$|$)", re.MULTILINE)
# These compare a speed with a roof, so they depend on the CPU and on its load.
OF_THE_MACHINE = {"at-the-roof", "memory-bound"}


def steps_of(tutorial):
    """Each command, with what the page shows before the next."""
    text = "".join(BLOCK.findall((EXAMPLES / tutorial / "README.md").read_text()))
    return [step.split("\n", 1) for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]]


def key_words(output):
    findings = {f"{name}: {where}" for name, where in FINDING.findall(output) if name not in OF_THE_MACHINE}
    return findings | set(TABLE.findall(output))


def test_the_index_lists_every_tutorial():
    assert sorted(re.findall(r"\]\((\w+)/README.md\)", (EXAMPLES / "README.md").read_text())) == TUTORIALS


@pytest.mark.parametrize("tutorial", sorted(set(TUTORIALS) - IN_A_GUEST))
def test_a_tutorial_gives_what_it_shows(tutorial, optimised_sonde, folder, public_folder):
    shutil.copytree(EXAMPLES / tutorial, folder, dirs_exist_ok=True)
    # The tutorials share the roofs that the first of them measures.
    env = {**QUIET_MPI, "XDG_CACHE_HOME": str(public_folder / "examples-cache"), "COLUMNS": "120"}
    steps, shown, given = steps_of(tutorial), set(), ""
    for command, output in steps:
        process = optimised_sonde.execute(
            ["sh", "-c", f"PATH={optimised_sonde.binary.parent}:$PATH\n{command}"], env=env)
        assert process.returncode == 0, f"{command}\n{process.stderr}"
        # A page may come back to an earlier command's report.
        given += process.stdout
        shown |= key_words(output)
        assert shown <= key_words(given), f"{command}\n{given}"
    assert any(FINDING.search(output) for _, output in steps)
