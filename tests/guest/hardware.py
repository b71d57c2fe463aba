"""Builds the lab's kernel module, and turns its dials in a running guest."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from roots import CACHE, COMPILERS, debian_root

SOURCES = Path(__file__).with_name("module")


def built_module(architecture, suite, release):
    """The module for a kernel, built once for each state of its sources."""
    sources = sorted([*SOURCES.glob("*.[ch]"), SOURCES / "Kbuild"])
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
    module = CACHE / "modules" / f"{release}-{digest[:12]}.ko"
    if module.exists():
        return module

    common_name = f"linux-headers-{release.removesuffix(architecture)}common"
    headers = debian_root("--alone", architecture, suite, f"linux-headers-{release}", common_name)
    kbuild = "linux-kbuild-" + ".".join(release.split(".")[:2])
    # The headers' own links lead to build tools for their architecture, in the same root.
    tools = headers / "usr/lib" / kbuild
    if not tools.exists():
        tools.parent.mkdir(exist_ok=True)
        tools.symlink_to(debian_root("--alone", "amd64", suite, kbuild) / "usr/lib" / kbuild)

    module.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=module.parent) as folder:
        for file in sources:
            shutil.copy(file, folder)
        compiler = COMPILERS[architecture]
        subprocess.run([
            "make", "--silent", "--jobs=2", f"--file={headers}/usr/src/{common_name}/Makefile",
            f"--directory={headers}/usr/src/linux-headers-{release}", f"M={folder}", f"CC={compiler}",
            f"ARCH={architecture.replace('amd64', 'x86')}", f"CROSS_COMPILE={compiler.removesuffix('gcc')}",
            "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules",
        ], check=True)
        os.replace(Path(folder, "lab.ko"), module)
    return module


def line(*words):
    return "\t".join(map(str, words)) + "\n"


def set_line(dial, numbers):
    first, second, *_ = (*numbers, 0) if isinstance(numbers, tuple) else (numbers, 0)
    return line("set", dial, round(first), round(second))


def dial_lines(device):
    return [set_line(f"{device.name}:{dial}", numbers) for dial, numbers in device.dials.items()]


class Hardware:
    """A guest's devices. Changes reach it before its next script; make none while events are open.

    `names` is a pattern, as in "hisi_sccl1_ddrc*", which must fit some device.
    """

    def __init__(self, devices):
        self._standard = devices
        self._plugged = []
        self._lines = []
        self.plug(*devices)

    def take_changes(self):
        """The text to write to /proc/lab."""
        lines, self._lines = self._lines, []
        return "".join(lines)

    def devices(self, names):
        found = [device for device in self._plugged if fnmatch(device.name, names)]
        assert found, f"no device is named {names}"
        return found

    def set(self, names, dial, first, second=0):
        """Turns a dial, as in `set("cpufreq", "3", 1_200_000)`."""
        self._lines += [set_line(f"{device.name}:{dial}", (first, second)) for device in self.devices(names)]

    def rate(self, names, config, per_s, in_kernel_per_s=0, config1=0, cpu=None):
        """Makes an event count so fast while it runs. With `cpu`, only where it is opened on that CPU."""
        where = "" if cpu is None else f":{cpu}"
        self.set(names, f"{config:x}:{config1:x}{where}", per_s, in_kernel_per_s)

    def counters(self, names, working, accepted=None):
        """A group that needs more than `working` never runs, and one beyond `accepted` is refused."""
        for device in self.devices(names):
            self.set(device.name, "counters", working, accepted or device.dials["counters"][1])

    def refuse(self, names, config, errno):
        self.set(names, f"refuses:{config:x}", errno)

    def plug(self, *devices):
        for device in devices:
            files = (path if text is None else f"{path}={text}" for path, text in device.files.items())
            self._lines += dial_lines(device)
            self._lines.append(line("plug", device.kind, device.name, device.argument, *files))
            self._plugged.append(device)

    def unplug(self, names):
        self._unplug(self.devices(names))

    def _unplug(self, devices):
        for device in reversed(devices):
            self._lines.append(line("unplug", device.name))
            self._plugged.remove(device)

    def restore(self):
        """Makes the machine as it was at boot."""
        self._unplug([device for device in self._plugged if device not in self._standard])
        self._lines += [line("forget"), *(text for device in self._plugged for text in dial_lines(device))]
        self.plug(*(device for device in self._standard if device not in self._plugged))
