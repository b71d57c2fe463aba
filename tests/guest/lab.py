"""QEMU guests that boot Debian's kernels, for what the host cannot or must not show.

A guest has no disk and no network. Its programs and libraries are unpacked Debian packages, and it sees
one folder of the host, under the host's path. It runs shell scripts on request until it is closed.
"""

import itertools
import lzma
import os
import re
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import devices
from hardware import Hardware, built_module
from harness import ROOT, Sonde
from roots import debian_root
from simulated_bmc import in_band_records

# Only a guest that hangs takes this long, even on a busy host.
TIMEOUT_S = 600
# Between them, these mount the folders of the host.
BOOT_MODULES = ("virtio_pci", "9pnet_virtio", "9p")
USER_PACKAGES = ("busybox-static", "libstdc++6", "util-linux")
BOARDS = {
    "arm64": ("qemu-system-aarch64", "virt,gic-version=3", "ttyAMA0"),
    "amd64": ("qemu-system-x86_64", "q35", "ttyS0"),
}


@dataclass(frozen=True)
class Machine:
    """What to boot. `dataclasses.replace` derives one with another MIDR, NUMA nodes or devices."""

    name: str
    architecture: str
    cpu: str
    cpus: int = 1
    memory_mib: int = 1024
    suite: str = "bookworm"
    kernel_flavour: str = ""
    modules: tuple = ()
    packages: tuple = ()
    kernel_arguments: tuple = ()
    qemu_arguments: tuple = ()
    layout: str = ""  # for -smp
    devices: tuple = ()  # for the lab's module to plug in
    bmc_records: bytes = b""  # the sensors of a BMC, if it is to have one

    def kernel_root(self):
        image = f"linux-image-{self.architecture}{self.kernel_flavour}"
        return debian_root(self.architecture, self.suite, image)

    def kernel_modules(self):
        """The files to load at boot, in order."""
        root = self.kernel_root()
        files = modules_in_load_order(root, BOOT_MODULES + self.modules)
        release = next(root.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-")
        return [*files, built_module(self.architecture, self.suite, release)] if self.devices else files

    def user_root(self):
        build_packages = (ROOT / "scripts/packages/build.txt").read_text()
        libraries = re.findall(r"^\S+-dev\b", build_packages, re.MULTILINE)
        return debian_root(self.architecture, "bookworm", *libraries, *USER_PACKAGES, *self.packages)


def numa(nodes, distances):
    """QEMU's arguments for nodes of 256 MiB, each a list of CPUs."""
    for node, cpus in enumerate(nodes):
        yield from ("-object", f"memory-backend-ram,id=m{node},size=256M")
        yield from ("-numa", f"node,nodeid={node},memdev=m{node},cpus={cpus[0]}-{cpus[-1]}")
    for source, target in itertools.permutations(range(len(nodes)), 2):
        yield from ("-numa", f"dist,src={source},dst={target},val={distances[source][target]}")


# A machine with one CPU tells time by the instructions that it has run, 4 ns each. Its profiles are the same
# however busy the host is. On the others, time passes while the host runs something else.
ARM = Machine("arm", "arm64", "neoverse-n1")
ARM_LINUX_5_10 = Machine("arm-5.10", "arm64", "neoverse-n1", suite="bullseye")
# This CPU signs return addresses, and has SVE. No kernel of Debian's has pages larger than 16 KiB on AArch64.
ARM_SIGNING_16K = Machine("arm-signing-16k", "arm64", "max,pauth-impdef=on,sve256=on",
                          suite="trixie", kernel_flavour="-16k")
X86 = Machine("x86", "amd64", "EPYC-Rome")
ARM_4_CPUS = Machine("arm-4-cpus", "arm64", "neoverse-n1", cpus=4)

# These two servers' PMUs and sensors are all the lab's. Uncore events read 0 until a test sets a rate.
# Each die of the Kunpeng 920 is a NUMA node, and two make a socket. The keys are the dies' SCCL numbers.
KUNPENG_DIES = {1: (0, 1), 3: (2, 3), 5: (4, 5), 7: (6, 7)}
KUNPENG_DISTANCES = ((10, 16, 32, 33), (16, 10, 25, 32), (32, 25, 10, 16), (33, 32, 16, 10))
KUNPENG = Machine(
    "kunpeng", "arm64", "neoverse-n1,midr=0x481fd010,pmu=off", cpus=8, layout="sockets=2,clusters=2,cores=2",
    packages=("numactl",),
    qemu_arguments=tuple(numa(KUNPENG_DIES.values(), KUNPENG_DISTANCES)),
    devices=(devices.arm_core(range(8)), *devices.hisilicon_uncore(KUNPENG_DIES), *devices.thermal_zones(),
             devices.cpufreq("cppc_cpufreq", range(8)), devices.power_meter()))
# Each socket of the Genoa is a NUMA node.
EPYC_SOCKETS = ((0, 1), (2, 3))
EPYC = Machine(
    "epyc", "amd64", "EPYC-Rome,family=25,model=17,stepping=1,model-id=AMD EPYC 9654 96-Core Processor",
    cpus=4, layout="sockets=2,cores=2", memory_mib=512,
    packages=("ipmitool", "linux-perf"), modules=("ipmi_si", "ipmi_devintf"),
    # The emulated CPUs share one TSC. If the kernel doubts that, perf's clock stands still at times.
    kernel_arguments=("initcall_blacklist=msr_init", "tsc=reliable"),
    qemu_arguments=tuple(numa(EPYC_SOCKETS, ((10, 32), (32, 10)))),
    bmc_records=in_band_records(),
    devices=(devices.amd_core(), *devices.amd_uncore(EPYC_SOCKETS, EPYC_SOCKETS), devices.msr(),
             devices.power_pmu(EPYC_SOCKETS), *devices.powercap_zones(), devices.power_meter(),
             devices.k10temp(0), devices.k10temp(1), devices.cpufreq("amd-pstate-epp", range(4)),
             devices.hsmp()))


def on(*machines):
    """Runs a test once on each machine."""
    return pytest.mark.parametrize("machine", machines, ids=lambda machine: machine.name)


def modules_in_load_order(kernel_root, names):
    """The files of the modules and of those that they need. A module with no file is built in."""
    files = {path.name.split(".")[0].replace("-", "_"): path for path in kernel_root.rglob("*.ko*")}
    ordered = []

    def add(name):
        file = files.get(name.replace("-", "_"))
        if file and file not in ordered:
            needs = subprocess.check_output(["/sbin/modinfo", "--field=depends", file], text=True)
            for needed in needs.strip().split(","):
                add(needed)
            ordered.append(file)

    for name in names:
        add(name)
    return ordered


def write_initramfs(user_root, modules, archive):
    with tempfile.TemporaryDirectory() as name:
        tree = Path(name)
        tree.chmod(0o755)
        (tree / "bin").mkdir()
        (tree / "modules").mkdir()
        shutil.copy(user_root / "bin/busybox", tree / "bin")
        shutil.copy(Path(__file__).with_name("init"), tree)
        for index, file in enumerate(modules):
            content = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
            (tree / "modules" / f"{index:03}.ko").write_bytes(content)
        with archive.open("wb") as output:
            pack = "find . | cpio --quiet --create --format=newc --owner=0:0"
            subprocess.run(pack, shell=True, cwd=tree, stdout=output, check=True)


def export(tag, folder, options):
    path = str(folder).replace(",", ",,")
    return ["-virtfs", f"local,mount_tag={tag},path={path},multidevs=remap,{options}"]


def bmc(records, file):
    file.write_bytes(records)
    if records:
        yield from ("-device", f"ipmi-bmc-sim,id=bmc,sdrfile={file}", "-device", "isa-ipmi-kcs,bmc=bmc")


class Guest:
    """A running machine that shares the folder `shared` with the host. Use it in a `with` statement."""

    def __init__(self, machine, shared):
        self.machine = machine
        self.hardware = Hardware(machine.devices)
        self._folder = Path(tempfile.mkdtemp(prefix="guest-", dir=shared))
        self._numbers = itertools.count()
        self._console = b""

        kernel_root, user_root = machine.kernel_root(), machine.user_root()
        initramfs = self._folder / "initramfs"
        write_initramfs(user_root, machine.kernel_modules(), initramfs)
        qemu, board, console = BOARDS[machine.architecture]
        arguments = [f"console={console}", "quiet", "panic=-1", f"shared={shared}", *machine.kernel_arguments]
        if machine.architecture == "amd64":
            # On a busy host the timer's first ticks come late, and the kernel would panic.
            arguments.append("no_timer_check")
        self._qemu = subprocess.Popen([
            qemu, "-M", board, "-cpu", machine.cpu, "-m", str(machine.memory_mib),
            "-smp", f"{machine.cpus},{machine.layout}".rstrip(","),
            "-accel", "tcg", "-nic", "none", "-nodefaults", "-display", "none", "-serial", "stdio",
            "-no-reboot", "-kernel", next(kernel_root.glob("boot/vmlinuz-*")), "-initrd", initramfs,
            "-append", " ".join(arguments),
            *export("debian", user_root, "security_model=none,readonly=on"),
            *export("shared", shared, "security_model=none"),
            *(["-icount", "shift=2"] if machine.cpus == 1 else []),
            *bmc(machine.bmc_records, self._folder / "bmc-records"),
            *machine.qemu_arguments,
        ], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, bufsize=0)
        self._await_status(TIMEOUT_S)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def running(self):
        return self._qemu.poll() is None

    def close(self):
        self._qemu.kill()
        self._qemu.wait()

    def run(self, script, cwd="/", check=True, timeout=TIMEOUT_S):
        """Runs `sh -e` as root. Files that the script writes in the shared folder appear on the host."""
        job = self._folder / str(next(self._numbers))
        if changes := self.hardware.take_changes():
            job.with_suffix(".lab").write_text(changes)
            self.run(f"dd if={job}.lab of=/proc/lab bs={len(changes)} iflag=fullblock")
        job.write_text(f"cd {shlex.quote(str(cwd))}\n{script}\n")
        self._qemu.stdin.write(f"{job}\n".encode())
        status = self._await_status(timeout)
        output, errors = (job.with_suffix(end).read_text(errors="replace") for end in (".out", ".err"))
        assert status == 0 or not check, f"exit status {status} of:\n{script}\n{output}{errors}"
        return subprocess.CompletedProcess(script, status, output, errors)

    def _await_status(self, timeout):
        deadline = time.monotonic() + timeout
        while not (answer := re.search(rb"guest-status (\d+)\r?\n", self._console)):
            ready, _, _ = select.select([self._qemu.stdout], [], [], max(0, deadline - time.monotonic()))
            chunk = os.read(self._qemu.stdout.fileno(), 4096) if ready else b""
            if not chunk:
                self.close()
                cause = "stopped" if ready else f"gave no answer in {timeout} s"
                raise RuntimeError(f"the guest {cause}:\n{self._console.decode(errors='replace')}")
            self._console += chunk
        self._console = self._console[answer.end():]
        return int(answer[1])


class GuestSonde(Sonde):
    """Sonde in a guest. `run`, `record` and `report` work as on the host."""

    def __init__(self, binary, folder, guest):
        super().__init__(binary, folder)
        self.guest = guest

    def is_root(self):
        return True

    def start(self, *arguments, **options):
        raise NotImplementedError("start it in the background of a script, with Guest.run")

    def execute(self, command, **options):
        return self.guest.run(shlex.join(command), cwd=self.folder, check=False, **options)
