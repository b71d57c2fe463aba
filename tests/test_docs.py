"""docs/findings.md explains every advice rule, and the links between the project's files lead somewhere."""

import re
import subprocess
from collections import Counter

import pytest

from harness import ROOT

# Files of rules that are not named after the task that gives them.
TASK_OF_RULES = {"code": "run", "top-down-nodes": "top-down"}

RULE_ID = re.compile(r"^(?:- id|[^#\n]*\bfinding): ([\w-]+)", re.MULTILINE)
PARAGRAPH = re.compile(r"^\*\*`([\w-]+)`\*\* \((.+?)\): (.+?)(?:\n\n|\Z)", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)")


def read(path):
    return path.read_text(encoding="utf-8")


def prose(path):
    return FENCED.sub("", read(path))


def anchors(path):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in LINK.findall(re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            yield link


@pytest.fixture(scope="module")
def paragraphs():
    """Each finding's id, tasks and text."""
    return PARAGRAPH.findall(read(ROOT / "docs/findings.md"))


def test_each_rule_has_a_paragraph_that_names_its_task(paragraphs):
    rules = {
        (finding, TASK_OF_RULES.get(path.stem, path.stem))
        for path in (ROOT / "data/advice").glob("*.yaml")
        for finding in RULE_ID.findall(read(path))
    }
    explained = {(finding, task) for finding, tasks, _ in paragraphs for task in re.findall("`(.+?)`", tasks)}
    assert {("false-sharing", "miss"), ("retiring", "top-down")} <= rules
    assert sorted(rules - explained) == []


def test_no_finding_is_explained_twice(paragraphs):
    counts = Counter(finding for finding, _, _ in paragraphs)
    assert [finding for finding, count in counts.items() if count > 1] == []


def test_each_paragraph_says_when_to_ignore_it(paragraphs):
    assert [finding for finding, _, text in paragraphs if not re.search(r"\.\sIgnore\s", text)] == []


def test_links_and_anchors_resolve():
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    pages = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    assert "docs/findings.md" in pages
    assert [f"{page}: {link}" for page in pages for link in broken_links(ROOT / page)] == []


def test_a_broken_link_is_caught(tmp_path):
    (tmp_path / "other.md").write_text("# A `good` one: top-down\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "## Here\n[a](#here) [b](other.md#a-good-one-top-down) [c](https://example.org/) `f[0](x)`\n"
        "[d](#there) [`e`](other.md#comment) ![f](gone.png)\n"
    )
    assert list(broken_links(page)) == ["#there", "other.md#comment", "gone.png"]
