"""The folders include one another only as ARCHITECTURE.md says."""

import re

import pytest

from harness import ROOT

LIBRARY = {"machine", "isa", "symbols", "recording", "metrics", "collect", "report", "tasks"}
MAY_INCLUDE = {
    "base": set(),
    "machine": {"base"},
    "isa": set(),
    "symbols": {"base"},
    "recording": {"base", "machine"},
    "metrics": {"base", "machine", "recording"},
    "collect": {"base", "machine", "recording", "symbols", "isa", "inject"},
    "report": {"base"},
    "tasks": {"base", "machine", "isa", "symbols", "recording", "metrics", "report"},
    "cli": {"base", "server", *LIBRARY},
    "server": {"base", *LIBRARY},
    "inject": {"isa"},
}
# These are loaded into the user's process, which may hold another GLib or none.
WITHOUT_GLIB = {"isa", "inject"}

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.+?)[>"]', re.MULTILINE)
FOLDERS = sorted(path for path in [*(ROOT / "src").iterdir(), ROOT / "inject"] if path.is_dir())


def forbidden_includes(layer, text):
    for bracket, header in INCLUDE.findall(text):
        top, slash, _ = header.partition("/")
        if slash and (bracket == '"' or top in MAY_INCLUDE):
            if top not in {layer, *MAY_INCLUDE[layer]} or ".." in header:
                yield header
        elif layer in WITHOUT_GLIB and top.startswith("glib"):
            yield header


@pytest.mark.parametrize("source_folder", FOLDERS, ids=lambda path: path.name)
def test_folder_includes_only_what_it_may(source_folder):
    assert source_folder.name in MAY_INCLUDE, "give the new folder its place in MAY_INCLUDE"
    found = [
        f"{path.relative_to(ROOT)} includes {header}"
        for path in source_folder.rglob("*.[ch]")
        for header in forbidden_includes(source_folder.name, path.read_text(encoding="utf-8"))
    ]
    assert found == []


@pytest.mark.parametrize("layer, header", [
    ("tasks", '"collect/sampler.h"'),
    ("tasks", "<collect/sampler.h>"),
    ("report", '"../recording/reader.h"'),
    ("report", '"base/../recording/reader.h"'),
    ("inject", '"base/error.h"'),
    ("isa", "<glib.h>"),
])
def test_a_wrong_include_is_caught(layer, header):
    assert list(forbidden_includes(layer, f"#include {header}\n")) == [header[1:-1]]
