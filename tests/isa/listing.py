"""Holds Sonde's decoders against objdump, whose text `x86_64_text` and `aarch64_text` interpret."""

import json
import re
import subprocess
from collections import Counter, namedtuple

Line = namedtuple("Line", "address code text")
LINE = re.compile(r" *([0-9a-f]+):\t([0-9a-f ]+?) *\t(.*)")

# The numbers of src/isa/instruction.h.
FLAGS, FS, GS, NONE = 32, 33, 34, 35
NEXT, JUMP, BRANCH, CALL, INDIRECT_JUMP, INDIRECT_CALL, RETURN, SYSTEM_CALL, TRAP = range(9)
PLAIN, STACK, REPEATED, SCATTERED = range(4)
MASK_BITS, MASK_SIGNS, MASK_PREDICATE = 1, 2, 3
PRECISION_OF_BYTES = {2: 1, 4: 2, 8: 3, 10: 4}


def total(constant=0, base=NONE, index=NONE, shift=0, extension=0, segment=NONE, is_32_bit=False):
    """A `Sum`, in a form in which equal ones compare equal."""
    if index == NONE:
        shift = extension = 0
    return [constant % 2 ** (32 if is_32_bit else 64), segment, base, index, shift, extension, is_32_bit]


def total_of(printed):
    constant, segment, base, index, shift, extension, is_32_bit = printed
    return total(constant, base, index, shift, extension, segment, bool(is_32_bit))


def distinct_lines(command):
    """Each encoding that objdump lists, once."""
    lines = {}
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True) as objdump:
        for found in filter(None, map(LINE.match, objdump.stdout)):
            address, code, text = found.groups()
            if code not in lines:
                in_memory = b"".join(bytes.fromhex(unit)[::-1] for unit in code.split())
                lines[code] = Line(int(address, 16), in_memory, text.replace("\t", " "))
    assert objdump.returncode == 0
    return list(lines.values())


def compare(describe, machine, sve_bytes, lines, facts):
    """The disagreements, and how much was compared.

    `facts(line, described)` yields (name, objdump's, Sonde's), and nothing for what is no instruction.
    """
    given = "".join(f"{line.address:x} {line.code.hex(' ')}\n" for line in lines)
    answers = subprocess.run([describe, machine, str(sve_bytes)], input=given, stdout=subprocess.PIPE,
                             text=True, check=True).stdout.splitlines()
    wrong, seen = [], Counter()
    for line, answer in zip(lines, answers, strict=True):
        for name, expected, found in facts(line, json.loads(answer)):
            seen[name] += bool(expected)
            if expected != found:
                wrong.append(f"{line.text} ({line.code.hex()}): {name} is {found}, not {expected}")
    return wrong, seen
