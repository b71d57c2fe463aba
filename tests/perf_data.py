"""Writes perf.data files that no perf at hand would. Run by itself, it leaves a few in the current folder.

The layouts are those of <linux/perf_event.h> and of perf.data-file-format.txt in the source of Linux.
"""

import struct
from pathlib import Path

HARDWARE, SOFTWARE = 0, 1
KERNEL, USER = 1, 2
IP, TID, TIME, CALLCHAIN, PERIOD, REGISTERS, STACK, IDENTIFIER = (1 << n for n in (0, 1, 2, 5, 8, 12, 13, 16))
BUILD_IDS, HOST, RELEASE, ARCHITECTURE = 2, 3, 4, 6
PID = 1


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def text(value):
    encoded = str(value).encode()
    return encoded + bytes(8 - len(encoded) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def side_band(kind, body, misc=0, time=0):
    return record(kind, body + struct.pack("<IIQQ", PID, PID, time, 1), misc)


def attribute(kind=SOFTWARE, config=0, more_fields=0, registers=0, size=128):
    """Its samples have an id, an address, a task, a time and a period."""
    flags = 1 << 18 | bool(registers) << 22  # sample_id_all, exclude_callchain_user
    fields = IDENTIFIER | IP | TID | TIME | PERIOD | more_fields
    start = struct.pack("<II", kind, size) + words(config, 1, fields, 0, flags, 0, 0, 0, 0, registers)
    return start.ljust(size, b"\0")[:size]


def sample(address, time, period=1, event=1, mode=USER, more=b"", pid=PID):
    return record(9, words(event, address) + struct.pack("<II", pid, pid) + words(time, period) + more, mode)


def mapping(path, start, size, offset=0, mode=USER, time=0):
    return side_band(1, struct.pack("<II", PID, PID) + words(start, size, offset) + text(path), mode, time)


def build_id(path, identity, mode=USER):
    return record(67, struct.pack("<i20sI", -1, identity, len(identity)) + text(path), mode | 1 << 15)


def compressed(data, is_newer):
    """Two records, which split a zstd frame of one stored block."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58" + (len(data) << 3 | 1).to_bytes(3, "little") + data
    halves = frame[:len(frame) // 2], frame[len(frame) // 2:]
    if is_newer:
        return b"".join(record(83, words(len(half)) + half + bytes(-len(half) % 8)) for half in halves)
    return b"".join(record(81, half) for half in halves)


ROUND = record(68)


def _feature(value):
    return value if isinstance(value, bytes) else struct.pack("<I", len(text(value))) + text(value)


def pipe_form(attributes, records, features=None):
    """Events have the ids 1, 2 and so on. `features` gives text or bytes by number."""
    return b"".join([b"PERFILE2", words(16),
                     *(record(64, event + words(number)) for number, event in enumerate(attributes, 1)),
                     *(record(80, words(bit) + _feature(value)) for bit, value in (features or {}).items()),
                     *records])


def file_form(attributes, records, features=None):
    features = sorted((features or {}).items())
    ids = words(*range(1, len(attributes) + 1))
    table = b"".join(event + words(104 + 8 * index, 8) for index, event in enumerate(attributes))
    data = b"".join(records)
    data_offset = 104 + len(ids) + len(table)
    sections, contents = b"", b""
    for _, value in features:
        sections += words(data_offset + len(data) + 16 * len(features) + len(contents), len(_feature(value)))
        contents += _feature(value)
    header = words(104, len(attributes[0]) + 16, 104 + len(ids), len(table), data_offset, len(data), 0, 0,
                   sum(1 << bit for bit, _ in features), 0, 0, 0)
    return b"PERFILE2" + header + ids + table + data + sections + contents


def write_seeds():
    events = [attribute(HARDWARE, 4 << 32, CALLCHAIN), attribute(HARDWARE, 8 << 32, CALLCHAIN),
              attribute(more_fields=REGISTERS | STACK, registers=0xff0fff)]
    kernel = 0xffffffff81000000
    records = [
        mapping("[kernel.kallsyms]_text", kernel, 4096, kernel, KERNEL),
        mapping("/lib/modules/ext4.ko", kernel + 4096, 4096, mode=KERNEL),
        side_band(3, struct.pack("<II", PID, PID) + text("app"), 1 << 13, 5),
        *(mapping(path, 4096 * page, 4096) for page, path in enumerate(["/app", "[vdso]", "//anon"], 1)),
        side_band(7, struct.pack("<4IQ", 2, PID, 2, PID, 0), time=6),
        sample(kernel, 20, mode=KERNEL, more=words(4, 2**64 - 128, kernel, 2**64 - 512, 4100)), ROUND,
        sample(4200, 10, event=3, more=words(2, *[8192] * 20, 32, 8208, 4300, 0, 0, 32)), ROUND,
        side_band(2, words(1, 7), time=30), side_band(4, struct.pack("<4IQ", PID, 0, PID, 0, 0), time=40),
        record(71, words(8, 0, 0, 0, 0)) + words(0), sample(8200, 3 * 10**9, event=2, more=words(0)),
    ]
    features = {BUILD_IDS: build_id("/app", bytes(range(20))), HOST: "host", ARCHITECTURE: "x86_64",
                11: struct.pack("<I", 1) + _feature("perf"),
                12: struct.pack("<3I", 1, 0, 0) + _feature("cycles")}
    Path("file").write_bytes(file_form(events, records, features))
    Path("pipe").write_bytes(pipe_form(events, records, features))
    Path("compressed").write_bytes(pipe_form(events, [compressed(b"".join(records[:-2]), True)]))


if __name__ == "__main__":
    write_seeds()
