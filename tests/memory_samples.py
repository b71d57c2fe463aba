"""Writes perf.data files with Arm SPE and AMD IBS samples.

    memory_samples.py files                    a few small ones, in the current folder
    memory_samples.py raw                      only what the hardware writes
    memory_samples.py large PATH BINARY COUNT  one with so many operations

SPE's packets are those of the Arm Architecture Reference Manual, and IBS's registers those of AMD's
Processor Programming Reference.
"""

import random
import re
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from perf_data import (ARCHITECTURE, BUILD_IDS, SOFTWARE, USER, attribute, build_id, file_form, pipe_form,
                       record, text, words)

CPU, RAW = 1 << 7, 1 << 10
DUMMY, SPE_TYPE, IBS_TYPE = 9, 8, 11
CPU_COUNT, CPU_ID, CPU_TOPOLOGY, NODES, PMUS, MEMORY_BLOCKS = 7, 9, 13, 14, 16, 22
KUNPENG_920, NEOVERSE_N1 = "0x00000000481fd010", "0x00000000413fd0c1"
RETIRED, L1_ACCESS, L1_REFILL, TLB_WALK, LLC_ACCESS, LLC_MISS, REMOTE = (
    1 << bit for bit in (1, 2, 3, 5, 8, 9, 10))
HIT = RETIRED | L1_ACCESS
MISS = HIT | L1_REFILL | LLC_ACCESS | LLC_MISS
PERIOD = 1024
NS_PER_TICK = 10
START_NS = 10**9
CODE, DATA = 0x400000, 0x7f0000000000
BLOCK_BYTES = 1 << 30
NOBODY = 2**32 - 1


def packet(header, payload):
    return bytes([header]) + payload.to_bytes(1 << (header >> 4 & 3), "little")


def operation(pc, time_ns=None, address=DATA, events=MISS, latency=100, physical=None, context=None,
              source=None, kind=(0x49, 0)):
    """One record of SPE, by default a load that missed every cache."""
    optional = ((0x65, context), (0xb3, physical and physical | 1 << 63), (0x43, source))
    return b"".join([
        packet(0xb0, pc | 1 << 63), packet(*kind), packet(0x52, events), packet(0x99, 4),
        packet(0x98, latency), packet(0xb2, address) if kind[0] == 0x49 else b"",
        *(packet(header, value) for header, value in optional if value is not None),
        b"\1" if time_ns is None else packet(0x71, time_ns // NS_PER_TICK)])


def trace(cpu, data, tid=NOBODY):
    padded = data + bytes(-len(data) % 8)
    return record(71, words(len(padded), 0, 0) + struct.pack("<4I", cpu % NOBODY, tid, cpu, 0)) + padded


def side_band(kind, body, pid, tid=None, time_ns=START_NS, cpu=0, misc=0):
    return record(kind, body + struct.pack("<IIQQQ", pid, tid or pid, time_ns, cpu, 2), misc)


def process(pid, name, path="/app", size=1 << 20, time_ns=START_NS):
    task = struct.pack("<II", pid, pid)
    return (side_band(3, task + text(name), pid, time_ns=time_ns, misc=1 << 13)
            + side_band(1, task + words(CODE, size, 0) + text(path), pid, time_ns=time_ns, misc=USER))


def switch_in(cpu, pid, time_ns):
    return side_band(15, words(0), pid, time_ns=time_ns, cpu=cpu)


def overflow(time_ns):
    return side_band(11, words(0, 0, 1), 0, time_ns=time_ns)


def _string(value):
    return struct.pack("<I", len(text(value))) + text(value)


@dataclass(frozen=True)
class Server:
    """`nodes` gives each node's CPUs as a list in text. Node N has the block N + 1, unless it is bare."""

    nodes: dict
    sockets: tuple
    bare: tuple = ()

    def physical(self, node, offset=0):
        return (node + 1) * BLOCK_BYTES + offset

    def features(self):
        count = struct.pack("<I", len(self.nodes))
        nodes = (struct.pack("<IQQ", node, (node not in self.bare) << 20, 0) + _string(cpus)
                 for node, cpus in self.nodes.items())
        blocks = (words(node, 64, 64, (node not in self.bare) << node + 1) for node in self.nodes)
        lists = struct.pack("<I", len(self.sockets)) + b"".join(map(_string, self.sockets))
        return {CPU_COUNT: struct.pack("<II", 8, 8), CPU_TOPOLOGY: lists + lists,
                NODES: count + b"".join(nodes),
                MEMORY_BLOCKS: words(1, BLOCK_BYTES, len(self.nodes)) + b"".join(blocks)}


FOUR_NODES = Server({0: "0-1", 1: "2-3", 2: "4-5", 3: "6-7"}, ("0-3", "4-7"))
TWO_NODES = Server({0: "0-3", 1: "4-7"}, ("0-3", "4-7"))


def _attributes(kind, more_fields=0):
    sampled = attribute(kind, 0, CPU | more_fields)
    return [sampled[:16] + words(PERIOD) + sampled[24:], attribute(SOFTWARE, DUMMY, CPU)]


def _pmu(kind, name):
    return struct.pack("<II", 1, kind) + _string(name)


def spe_file(records, server=FOUR_NODES, core=KUNPENG_920, form=file_form, build_ids=b""):
    start = [record(79, words(0, NS_PER_TICK, 0)), record(70, words(4, SPE_TYPE, 1))]
    features = {ARCHITECTURE: "aarch64", CPU_ID: core, PMUS: _pmu(SPE_TYPE, "arm_spe_0"), **server.features()}
    if build_ids:
        features[BUILD_IDS] = build_ids
    return form(_attributes(SPE_TYPE), [*start, *records], features)


def ibs_registers(data2, data3, data=0, physical=4096, abilities=0xbff):
    return struct.pack("<I", abilities) + words(0, CODE, data, data2, data3, DATA, physical)


def ibs_sample(pid, data2, data3, physical=0):
    registers = ibs_registers(data2, data3, physical=physical) + words(0, 0)
    return record(9, words(1, CODE) + struct.pack("<II", pid, pid) + words(START_NS + 1000, 0, PERIOD)
                  + struct.pack("<I", len(registers)) + registers, USER)


def ibs_file(records, server=TWO_NODES):
    features = {ARCHITECTURE: "x86_64", CPU_ID: "AuthenticAMD,25,17,1", PMUS: _pmu(IBS_TYPE, "ibs_op"),
                **server.features()}
    return file_form(_attributes(IBS_TYPE, RAW), records, features)


def write_raw():
    Path("spe").write_bytes(operation(CODE, START_NS, physical=4096, context=7, source=14) + operation(CODE))
    Path("ibs").write_bytes(ibs_registers(0x13, 0x681d1700a1))


def write_files():
    loads = [operation(CODE + 4 * n, START_NS + 10**6 * n, physical=FOUR_NODES.physical(n % 4), source=n,
                       context=7 if n % 2 else None) for n in range(15)]
    records = [process(7, "app"), switch_in(0, 7, START_NS), overflow(START_NS), trace(0, b"".join(loads)),
               trace(NOBODY, operation(CODE), 7)]
    Path("spe").write_bytes(spe_file(records, core=NEOVERSE_N1))
    Path("spe-pipe").write_bytes(spe_file(records, form=pipe_form))
    Path("ibs").write_bytes(ibs_file([process(7, "app"), ibs_sample(7, 0x13, 0x681d1700a1)]))


def write_large(path, binary, count):
    """Eight processes in the library `binary`, recorded with no filter: of ten operations four are loads or
    stores, and of those one in five misses L1 and one in twenty all caches."""
    chance = random.Random(1)
    symbols = subprocess.check_output(["nm", "-D", "-S", "--defined-only", binary], text=True).splitlines()
    functions = [(int(start, 16), int(size, 16)) for start, size, kind, *_ in map(str.split, symbols)
                 if kind == "T"]
    places = [CODE + start + chance.randrange(size) for start, size in chance.choices(functions, k=4000)]
    heat = [1 / rank for rank in range(1, len(places) + 1)]
    records = [process(100 + cpu, "app", binary, Path(binary).stat().st_size) for cpu in range(8)]
    per_piece = 4096

    def draw(pc, cpu, time_ns):
        if chance.random() < 0.6:
            kind = chance.choice(((0x48, 0), (0x4a, 1)))
            return operation(pc, time_ns, events=RETIRED, latency=9, context=100 + cpu, kind=kind)
        events = chance.choices((HIT, HIT | L1_REFILL | LLC_ACCESS, MISS), (80, 15, 5))[0]
        offset = chance.randrange(BLOCK_BYTES // 8) * 8
        latency = chance.randrange(8, 16 if events == HIT else 400)
        return operation(pc, time_ns, DATA + offset, events, latency,
                         FOUR_NODES.physical(offset >> 28, offset), 100 + cpu,
                         kind=(0x49, int(chance.random() < 0.3)))

    for piece in range(int(count) // per_piece):
        cpu, start_ns = piece % 8, START_NS + 1000 + piece // 8 * per_piece * 3000
        drawn = enumerate(chance.choices(places, heat, k=per_piece))
        data = b"".join(draw(pc, cpu, start_ns + 3000 * n).rjust(64, b"\0") for n, pc in drawn)
        records += [switch_in(cpu, 100 + cpu, start_ns), trace(cpu, data), record(68) if cpu == 7 else b""]
    identity = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", binary], text=True))[1]
    Path(path).write_bytes(spe_file(records, build_ids=build_id(binary, bytes.fromhex(identity))))


if __name__ == "__main__":
    {"files": write_files, "raw": write_raw, "large": write_large}[sys.argv[1]](*sys.argv[2:])
