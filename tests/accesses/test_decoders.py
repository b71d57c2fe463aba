"""The decoders of SPE, IBS and `data_src`, against recorded bytes and against perf."""

import csv
import json
import random
import re
import subprocess

import pytest

from memory_samples import (CODE, DATA, HIT, L1_REFILL, LLC_ACCESS, MISS, REMOTE, TLB_WALK, operation, packet,
                            process, spe_file, trace)
from memory_samples import ibs_registers as ibs
from perf_data import words

LOAD, STORE, ATOMIC, L1_MISS, LLC_MISS, TLB_MISS, FAR, MODIFIED = (1 << bit for bit in range(8))
UNKNOWN, L1, L2, L3, PEER, REMOTE_CACHE, MEMORY, REMOTE_MEMORY, DEVICE = range(9)
LOW_56 = 2**56 - 1


@pytest.fixture
def decode(build_folder, folder):
    def run(kind, data, *more):
        (folder / "input").write_bytes(data)
        command = [build_folder / "tests/accesses/decode_accesses", kind, folder / "input", *more]
        return list(map(json.loads, subprocess.check_output(command).splitlines()))

    return run


def test_recorded_spe(decode, corpus):
    columns = {"pc": "pc", "el": "el", "events": "events", "total_lat": "latency", "va": "address",
               "pa": "physical", "context": "context", "source": "source", "timestamp": "ticks"}
    rows = list(csv.DictReader((corpus / "spe/expected.tsv").open(), delimiter="\t"))
    assert len(rows) == 6
    for row in rows:
        data = (corpus / "spe" / row["file"]).read_bytes()
        index = int(row["record"].split()[0])
        if "unterminated" in row["record"]:
            assert len(decode("spe", data)) == index
            data += b"\1"
        ours = decode("spe", data)[index]
        for theirs, name in columns.items():
            assert ours[name] & LOW_56 == (0 if row[theirs] == "-" else int(row[theirs], 0)), (row, name)
        assert ("access" in ours) == (row["op"] == "load")
        assert ours["pc"] >> 56 == (0xff if row["el"] == "2" else 0)


def random_record(chance):
    """Packets in any order and of any size, among padding and packets that Sonde has no use for."""
    number = chance.getrandbits
    packets = [packet(0x49, chance.choice((0, 1, 4, 5, 0x06, 0x0b, 0x12))),
               packet(chance.choice((0x52, 0x62, 0x72)), number(11) & ~1), packet(0x98, number(16)),
               packet(0xb2, number(64)), packet(0xb3, number(48) | 1 << 63), packet(0x65, number(22)),
               packet(chance.choice((0x43, 0x53)), number(8)), packet(0x99, number(16)),
               packet(0x9a, number(16)), packet(0xb1, number(56)), b"\x21" + packet(0x98, number(16)),
               b"\x20" + packet(0xb4, number(56)), bytes(chance.randrange(9))]
    chance.shuffle(packets)
    return b"".join([packet(0xb0, number(56) | chance.randrange(3) << 61 | 1 << 63), *packets,
                     packet(0x71, number(60))])


def test_generated_spe_against_perf(decode, folder):
    chance = random.Random(10)
    data = b"".join(random_record(chance) for _ in range(300))
    (folder / "perf.data").write_bytes(spe_file([process(7, "app"), trace(0, data)]))
    dump = subprocess.check_output(["perf", "report", "-D", "-i", folder / "perf.data"], text=True,
                                   stderr=subprocess.DEVNULL)
    assert "Bad packet" not in dump
    patterns = {"pc": r"PC (\w+)", "el": r"PC \w+ el(\d)", "latency": r"LAT (\d+) TOT",
                "address": r"VA (\w+)", "physical": r" PA (\w+)", "context": r"CONTEXT (\w+)",
                "source": r"DATA-SOURCE (\d+)", "ticks": r" TS (\d+)"}
    ours = decode("spe", data)
    assert len(ours) == 300
    for name, pattern in patterns.items():
        mask = LOW_56 if name in ("pc", "address") else -1
        assert [row[name] & mask for row in ours] == [int(n, 0) & mask for n in re.findall(pattern, dump)]

    names = {"L1D-REFILL": L1_MISS, "TLB-REFILL": TLB_MISS, "LLC-REFILL": LLC_MISS, "REMOTE-ACCESS": FAR}
    for row, events, kind in zip(ours, re.findall(r" EV(.*)", dump), re.findall(r" (LD|ST)\b(.*)", dump),
                                 strict=True):
        flags = row["access"]["flags"]
        assert all(flags & flag for name, flag in names.items() if name in events)
        assert bool(flags & TLB_MISS) == ("TLB-REFILL" in events)
        assert bool(flags & FAR) == ("REMOTE-ACCESS" in events)
        assert flags & (LOAD | STORE) == (LOAD if kind[0] == "LD" else STORE)
        assert bool(flags & ATOMIC) == (" AT" in kind[1] or " EXCL" in kind[1])


def test_a_cut_buffer_gives_its_whole_records(decode):
    first, second = operation(CODE, 1000), operation(CODE + 4, 2000, physical=4096)
    for size in (1, 9, 12, len(second) - 9, len(second) - 1):
        assert [row["pc"] for row in decode("spe", first + second[:size])] == [CODE]


def test_what_follows_damage_is_read(decode):
    cut_off = operation(CODE, 1000, physical=4096)[:-9] + bytes(16)
    rows = decode("spe", b"\x05" + operation(CODE, 1000) + cut_off + operation(CODE + 8, 3000))
    assert [(row["pc"], row["physical"]) for row in rows] == [(CODE + 8, 0)]


@pytest.mark.parametrize("part, events, source, served", [
    ("d01", HIT, 14, L1), ("d01", HIT | L1_REFILL, 0, UNKNOWN), ("d01", HIT | L1_REFILL | LLC_ACCESS, 0, L3),
    ("d01", MISS, 0, MEMORY), ("d01", MISS | REMOTE, 0, REMOTE_MEMORY), ("d0c", HIT | L1_REFILL, 8, L2),
    ("d0c", HIT | L1_REFILL, 9, PEER), ("d0c", HIT | L1_REFILL, 14, MEMORY), ("d0c", HIT, 13, REMOTE_CACHE)])
def test_only_known_cores_sources_are_believed(decode, part, events, source, served):
    tagged = operation(CODE, address=0x5a << 56 | DATA, events=events | TLB_WALK, source=source)
    access = decode("spe", tagged, part)[0]["access"]
    assert (access["served"], access["address"]) == (served, DATA)
    assert bool(access["flags"] & LLC_MISS) == (served >= REMOTE_CACHE)


def test_recorded_ibs(decode, corpus):
    lines = (line.split("\t") for line in (corpus / "counts/metric-vectors.tsv").read_text().splitlines())
    registers = {name: {key: int(value, 0) for key, value in re.findall(r"op_(\w+)=(\w+)", given)}
                 for name, _, given, _ in (line for line in lines if line[0].startswith("ibs-"))}
    # perf calls the first a store of 32 bytes that missed L2. A store's source means nothing.
    assert decode("ibs", ibs(**registers["ibs-store"])) == [
        {"address": DATA, "physical": 4096, "latency": 0, "flags": STORE | L1_MISS, "served": UNKNOWN,
         "size": 32}]
    # And the second a load from a near CCX, where the line was modified.
    load, = decode("ibs", ibs(**registers["ibs-load"]))
    assert (load["flags"], load["served"], load["latency"]) == (LOAD | L1_MISS | MODIFIED, PEER, 0x68)


@pytest.mark.parametrize("raw, served", [
    (ibs(0, 0x20001), L1), (ibs(0, 0x20081), L2), (ibs(0x03, 0x120081), MEMORY),
    (ibs(0x13, 0x120081), REMOTE_MEMORY), (ibs(0x25, 0x120081), REMOTE_CACHE), (ibs(0x40, 0x120081), MEMORY),
    (ibs(0x02, 0x120081, abilities=0x3ff), L3), (ibs(0x03, 0x130081, abilities=0x3ff), UNKNOWN),
    (ibs(0, 0), None), (ibs(3, 0x120081, data=1 << 38), None), (ibs(3, 0x120081)[:-1], None)],
    ids=lambda value: "" if isinstance(value, bytes) else None)
def test_ibs_levels(decode, raw, served):
    access, = decode("ibs", raw)
    assert (access and access["served"]) == served


def test_recorded_pebs_against_perf(decode, corpus):
    file = corpus / "perf-data/quipper/perf.data.weight_struct"
    lines = subprocess.check_output(["perf", "script", "-i", file, "-F", "data_src"], text=True).splitlines()
    levels = {"L1 hit": L1, "L2 hit": L2, "L3 hit": L3, "LFB": UNKNOWN, "Local RAM": MEMORY}
    ours = decode("source", words(*(int(line.split()[0], 16) for line in lines)))
    assert len(ours) == 14
    for access, line in zip(ours, lines):
        level = re.search(r"\|LVL ([^|]*)", line)[1]
        served = next(served for name, served in levels.items() if name in level)
        assert access["served"] == (PEER if "HitM" in line else served), line
        assert bool(access["flags"] & TLB_MISS) == bool(re.search(r"\|TLB [^|]*miss", line)), line
        assert bool(access["flags"] & ATOMIC) == ("LCK Yes" in line), line
