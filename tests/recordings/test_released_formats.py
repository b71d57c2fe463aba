"""A recording that a release made opens, whole, in this one.

NAME.tar is a redacted package of a test program, and NAME.folded is what that release reported of it.
"""

from pathlib import Path

import pytest


@pytest.mark.parametrize("package", sorted(Path(__file__).parent.glob("*.tar")), ids=lambda path: path.stem)
def test_it_gives_the_stacks_that_its_release_gave(sonde, package):
    stacks = sonde.run("report", "-i", package, "--format", "folded").stdout
    assert stacks == package.with_suffix(".folded").read_text()
