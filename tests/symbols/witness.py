"""Asks Sonde's symbol readers, llvm-symbolizer and binutils about the same addresses."""

import functools
import json
import os
import random
import re
import select
import subprocess
from collections import namedtuple
from contextlib import contextmanager

from harness import NOBODY, SANITIZER_REPORT, TIMEOUT_S

AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
Function = namedtuple("Function", "start size name")


def run(*command, **options):
    """The output of a command, which must succeed."""
    process = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                             errors="replace", timeout=TIMEOUT_S, **options)
    assert process.returncode == 0 and not SANITIZER_REPORT.search(process.stderr), process.stderr
    return process.stdout


@contextmanager
def conversation(*command):
    """Gives a function that sends the command a line and returns its answer. The command must end well."""
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        def ask(question):
            print(hex(question) if isinstance(question, int) else question, file=process.stdin, flush=True)
            assert select.select([process.stdout], [], [], TIMEOUT_S)[0], f"it hangs on {question}"
            return process.stdout.readline().removesuffix("\n")

        try:
            yield ask
            process.stdin.close()
            assert process.wait(TIMEOUT_S) == 0
        finally:
            process.kill()


@contextmanager
def waiting_process(*wrapper, setup="", **options):
    """Gives the id of a shell, started by `wrapper`, that has run `setup` and waits."""
    command = [*wrapper, "sh", "-ec", f"{setup}\necho ready; read -r _"]
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, **options) as process:
        assert process.stdout.readline() == "ready\n"
        yield process.pid


def address_lines(addresses):
    return "".join(f"{address:#x}\n" for address in addresses)


class Symbolize:
    """Runs symbolize.c, which gives one answer for each address."""

    def __init__(self, program):
        self.program = program

    def __call__(self, binary, addresses, *flags, pid=0, **options):
        flags = [*flags, f"--pid={pid}"]
        output = run(self.program, *flags, binary, input=address_lines(addresses), **options)
        answers = [json.loads(line) for line in output.splitlines()]
        assert len(answers) == len(addresses)
        return answers


def functions(binary):
    """The functions that `nm` lists with a size."""
    found = re.findall(r"^(\w+) (\w+) [tTwW] (.+)$", run("nm", "--print-size", binary), re.MULTILINE)
    return [Function(int(start, 16), int(size, 16), name) for start, size, name in found]


def function_named(binary, name):
    return next(function for function in functions(binary) if function.name == name)


def addresses_in(function):
    return range(function.start, function.start + function.size)


def code_addresses(binary, most=3000):
    """The address of every byte of every function, or a seeded sample of them."""
    every = sorted({address for function in functions(binary) for address in addresses_in(function)})
    return every if len(every) <= most else random.Random(1).sample(every, most)


def build_id(binary):
    return re.search(r"Build ID: (\w+)", run("readelf", "--notes", binary))[1]


def section_span(binary, name):
    """The offset and size of a section in its file."""
    found = re.search(rf"\] {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", binary))
    return int(found[1], 16), int(found[2], 16)


def llvm_levels(binary, addresses):
    output = run("llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={binary}",
                 input=address_lines(addresses))
    return [json.loads(line)["Symbol"] for line in output.splitlines()]


@functools.cache
def same_path(ours, theirs):
    """llvm-symbolizer 14 repeats a relative folder of compilation, as in "./malloc/./malloc/arena.c"."""
    if os.path.isabs(theirs):
        return os.path.realpath(ours or ".") == os.path.realpath(theirs)
    ours, theirs = os.path.normpath(ours or "."), os.path.normpath(theirs or ".")
    folder = theirs.removesuffix(ours)
    return ours == theirs or (folder.endswith("/") and ours.startswith(folder))


def same_name(ours, theirs):
    """Where there is no linkage name, Sonde adds the namespaces and classes."""
    return ours is not None and (ours == theirs or ours.endswith("::" + theirs))


def agrees(answer, expected):
    levels = answer["levels"]
    if len(expected) == 1 and not expected[0]["Line"] and not expected[0]["StartLine"]:
        return not any(level["line"] for level in levels)
    if len(levels) != len(expected):
        return False
    for ours, theirs in zip(levels, expected):
        if ours["line"] != theirs["Line"]:
            return False
        if ours["line"] and not same_path(ours["file"], theirs["FileName"]):
            return False
        if theirs["StartLine"] and ours["declared_line"] != theirs["StartLine"]:
            return False
    # llvm-symbolizer takes the outermost name from the symbol table, where aliases and clones differ.
    return all(same_name(ours["function"], theirs["FunctionName"])
               for ours, theirs in zip(levels[:-1], expected))


def disagreements(answers, expected):
    return [(answer, levels) for answer, levels in zip(answers, expected) if not agrees(answer, levels)]


def assert_agreement(answers, expected, depth=2):
    """On 99.9% of addresses. So that there is something to agree on, most have lines and some are inlined."""
    wrong = disagreements(answers, expected)
    assert len(wrong) <= len(answers) / 1000, f"{len(wrong)} of {len(answers)} differ, such as {wrong[0]}"
    assert sum(bool(answer["levels"]) for answer in answers) > len(answers) / 2
    assert max(len(answer["levels"]) for answer in answers) >= depth
    assert answers[-1]["problem"] is None
