"""Unpacked Debian packages, which every checkout on the host shares."""

import os
import subprocess
from functools import cache
from pathlib import Path

from harness import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "sonde-dev")
COMPILERS = {"arm64": "aarch64-linux-gnu-gcc", "amd64": "x86_64-linux-gnu-gcc"}


class Unavailable(Exception):
    """The Debian mirror does not have the packages."""


@cache
def debian_root(*arguments):
    """The folder that scripts/debian-root makes of these arguments."""
    fetch = subprocess.run([ROOT / "scripts/debian-root", *arguments], stdout=subprocess.PIPE, text=True)
    if fetch.returncode != 0:
        raise Unavailable(f"cannot fetch {' '.join(arguments)}")
    return Path(fetch.stdout.strip())
