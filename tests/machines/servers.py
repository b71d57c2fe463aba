"""Snapshots of real servers, made from the corpus, with the PMUs of guest/devices.py added."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

PMUS = "sys/bus/event_source/devices"
CPUS = "sys/devices/system/cpu"

KUNPENG_920 = "128arm-2pa2n8cluster4co"
CPUSETS = "16amd64-8n2c-cpusets"
OFFLINE_CPUS = "16em64t-4s2c2t-offlines"
HYBRID = "20em64t-hybrid-1p6c2t+2ca4co1t"
SPARSE_NODES = "48amd64-4pa2n6c-sparse"
MEMORY_NODES = "fakememinitiators-1np2c+1npp+gi"
NO_CPU_0 = "offline-cpu0-node0"
MILAN = "AMD-19h-Zen3-2xEpyc-7763"
GENOA = "AMD-19h-Zen4-2xEpyc-9654"
XEON_MAX = "Intel-SapphireRapids-2xXeonMax9460"


@dataclass
class Server:
    """`parts` is hwloc's view: for each type, such as "Package", its (kernel's number, CPUs) in order."""

    root: Path
    parts: dict

    def domains(self, kind):
        return [cpus for _, cpus in self.parts[kind]]

    @property
    def cpus(self):
        return sorted(number for number, _ in self.parts["PU"])

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")

    def add_pmus(self, *pmus):
        first = 10 + len(list(self.root.glob(f"{PMUS}/*")))
        for number, pmu in enumerate(pmus, first):
            files = {"type": 4 if pmu.argument == "raw" else number, **pmu.files}
            self.write({f"{PMUS}/{pmu.name}/{name}": text for name, text in files.items()})

    def pmu_type(self, name):
        return int((self.root / PMUS / name / "type").read_text())

    def identify_as(self, vendor, family, model, name="A server"):
        self.write({"proc/cpuinfo": f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"
                                    f"model\t\t: {model}\nmodel name\t: {name}\nstepping\t: 1\n"})


def parts_of_listing(text):
    """From lstopo's tree, in which a node's CPUs are those of the part that it hangs from."""
    parts, path = {}, []
    for line in text.partition("\ndepth 0")[0].splitlines():
        depth, kind = (len(line) - len(line.lstrip())) // 2, line.split()[0]
        number = int(line.partition("P#")[2].replace(")", " ").split()[0]) if "P#" in line else None
        path[depth:] = [path[depth - 1] if kind == "NUMANode" else []]
        parts.setdefault(kind, []).append((number, path[-1]))
        if kind == "PU":
            for cpus in path:
                cpus.append(number)
    return {kind: [(number, sorted(cpus)) for number, cpus in found] for kind, found in parts.items()}


def parts_of_xml(tree):
    """The files tell nothing of memory, so each package is cut into four nodes, as by NPS4 or SNC4."""
    parts = {}
    for part in tree.iterfind(".//object[@cpuset]"):
        bits = int("".join(f"{int(word or '0', 16):08x}" for word in part.get("cpuset").split(",")), 16)
        cpus = [cpu for cpu in range(bits.bit_length()) if bits >> cpu & 1]
        parts.setdefault(part.get("type"), []).append((int(part.get("os_index", -1)), cpus))
    cores = [cpus for _, cpus in parts["Core"]]
    size = len(cores) // (4 * len(parts["Package"]))
    parts["NUMANode"] = [(at // size, sorted(sum(cores[at:at + size], [])))
                         for at in range(0, len(cores), size)]
    return parts


def mask(cpus):
    bits = sum(1 << cpu for cpu in cpus)
    return ",".join(f"{bits >> shift & 0xffffffff:08x}" for shift in reversed(range(0, max(cpus) + 1, 32)))


def sysfs_of(parts):
    files = {f"{CPUS}/online": f"0-{len(parts['PU']) - 1}"}
    for kind, number_file, mask_file in (("Package", "topology/physical_package_id", "topology/package_cpus"),
                                         ("Core", "topology/core_id", "topology/core_cpus"),
                                         ("L3Cache", "cache/index0/id", "cache/index0/shared_cpu_map")):
        for index, (number, cpus) in enumerate(parts[kind]):
            for cpu in cpus:
                files[f"{CPUS}/cpu{cpu}/{number_file}"] = index if number < 0 else number
                files[f"{CPUS}/cpu{cpu}/{mask_file}"] = mask(cpus)
    for cpu, _ in parts["PU"]:
        files |= {f"{CPUS}/cpu{cpu}/cache/index0/level": 3, f"{CPUS}/cpu{cpu}/cache/index0/type": "Unified"}
    for number, cpus in parts["NUMANode"]:
        files[f"sys/devices/system/node/node{number}/cpumap"] = mask(cpus)
    return files


def unpack(corpus, name, root):
    source = corpus / "topology" / name
    root.mkdir()
    if Path(f"{source}.xml").exists():
        tree = ElementTree.parse(f"{source}.xml")
        server = Server(root, parts_of_xml(tree))
        server.write(sysfs_of(server.parts))
        keys = ("CPUVendor", "CPUFamilyNumber", "CPUModelNumber", "CPUModel")
        server.identify_as(*(tree.find(f".//info[@name='{key}']").get("value") for key in keys))
        return server
    subprocess.run(["tar", "-xf", f"{source}.tar.bz2", "--strip-components=1", "--no-same-owner", "-C", root],
                   check=True)
    subprocess.run(["chmod", "-R", "u+w,a+rX", root], check=True)
    return Server(root, parts_of_listing(Path(f"{source}.console").read_text()))
