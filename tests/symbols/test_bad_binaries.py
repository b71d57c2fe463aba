"""Damaged, changing and oversized binaries give no crash, no hang and no wrong answer."""

import json
import os
import shutil
import struct
import subprocess

import pytest

from witness import (AS_NOBODY, code_addresses, conversation, function_named, run, section_span,
                     waiting_process)


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def answer_for(symbolize, binary, name="main", **options):
    return symbolize(binary, [function_named(binary, name).start], **options)[0]


@pytest.mark.parametrize("content, message", [
    (b"", "is not an ELF file"),
    (b"#!/bin/sh\n" * 20, "is not an ELF file"),
    (b"\x7fELF\x02\x02\x01" + bytes(100), "is not a little-endian ELF file"),
    (struct.pack("<40sQ48xQ24x", b"\x7fELF\x02\x01\x01", 64, 1 << 30), "has over 1048576 sections"),
])
def test_what_is_no_binary_is_refused(symbolize, folder, content, message):
    (folder / "file").write_bytes(content)
    process = subprocess.run([symbolize.program, folder / "file"], capture_output=True, text=True, input="")
    assert (process.returncode, process.stderr) == (1, f"symbolize: {folder}/file {message}\n")


@pytest.mark.parametrize("flags", [[], ["-gz"]])
@pytest.mark.parametrize("change", ["emptied", "cut short", "overwritten"])
def test_a_binary_that_changes_while_it_is_open(symbolize, build, folder, change, flags):
    binary = shutil.copy(build("main.c", "other.c", *flags), folder)
    addresses = code_addresses(binary, most=100)
    with conversation(symbolize.program, binary) as ask:
        assert json.loads(ask(function_named(binary, "main").start))["levels"]
        if change == "overwritten":
            shutil.copyfile(build("templates.cc", "-gdwarf-5"), binary)
        else:
            os.truncate(binary, 4096 if change == "cut short" else 0)
        answers = [json.loads(ask(address)) for address in addresses]
    assert not any(answer.get("symbol") or answer["levels"] for answer in answers)
    assert answers[-1]["problem"].startswith(f"{binary} changed while it was in use")


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
@pytest.mark.parametrize("flags", [[], ["-gz"]])
def test_damage_is_reported(symbolize, build, folder, section, flags):
    binary = shutil.copy(build("main.c", "other.c", *flags), folder)
    offset, size = section_span(binary, section)
    overwrite(binary, offset + 26, b"\xff" * (size - 26))
    answer = answer_for(symbolize, binary)
    assert answer["symbol"]["name"] == "main"
    assert f"debug information of {binary} is damaged" in answer["problem"]


@pytest.mark.parametrize("header, message", [
    (struct.pack("<I", 9), "compressed by neither zlib nor zstd"),
    (struct.pack("<QQ", 1, 1 << 30), "too large to unpack"),
])
def test_a_section_that_cannot_be_unpacked_is_named(symbolize, build, folder, header, message):
    binary = shutil.copy(build("main.c", "other.c", "-gz"), folder)
    overwrite(binary, section_span(binary, ".debug_info")[0], header)
    assert f".debug_info of {binary} is {message}" in answer_for(symbolize, binary)["problem"]


@pytest.mark.parametrize("section", [".note.gnu.build-id", ".rela.plt", ".symtab", ".eh_frame", ".comment",
                                     ".debug_info", ".debug_aranges", ".debug_line"])
def test_a_section_in_a_vast_hole_takes_no_time(symbolize, build, folder, section):
    binary = shutil.copy(build("main.c", "other.c", "-gz"), folder / "main")
    content = binary.read_bytes()
    plt = section_span(binary, ".plt")[0]
    place = content.rindex(struct.pack("<QQ", *section_span(binary, section)))
    main = function_named(binary, "main").start
    overwrite(binary, place, struct.pack("<QQ", len(content), 1 << 40))
    os.truncate(binary, 1 << 41)
    answer, _ = symbolize(binary, [main, plt + 16])
    assert answer["symbol"]["start"] == main
    assert ("is over 16 GiB" in (answer["problem"] or "")) == section.startswith(".debug")


def nested_program(folder, depth):
    lines = ["volatile int sink;"]
    for level in range(depth):
        body = f"f{level - 1}();" if level else "sink = 1;"
        lines.append(f"static inline __attribute__((always_inline)) void f{level}(void) {{ {body} }}")
    lines.append(f"int main(void) {{ f{depth - 1}(); }}")
    run("clang", "-O1", "-g", "-x", "c", "-", "-o", folder / "nested", input="\n".join(lines))
    return folder / "nested"


def test_a_long_chain_of_inlined_calls_keeps_its_outer_end(symbolize, folder):
    levels = answer_for(symbolize, nested_program(folder, 200))["levels"]
    expected = [(f"f{level}", level + 2) for level in range(73, 200)] + [("main", 202)]
    assert [(level["function"], level["line"]) for level in levels] == expected


def test_entries_that_nest_too_deeply_are_refused(symbolize, folder):
    assert "nests over 1024 levels deep" in answer_for(symbolize, nested_program(folder, 1100))["problem"]


def test_entries_that_share_one_long_list_run_out_of_budget(symbolize, folder):
    source = """
        .globl main; .type main, @function; main: ret; .size main, 1
        .section .debug_abbrev; .byte 1, 0x11, 1, 0x55, 0x17, 0, 0,  2, 0x2e, 0, 0x55, 0x17, 0, 0,  0
        .section .debug_info; .long 2f - 1f; 1: .short 4; .long 0; .byte 8, 1; .long 0
            .rept 50000; .byte 2; .long 0; .endr; .byte 0; 2:
        .section .debug_ranges; .rept 50000; .quad main, main + 1; .endr; .quad 0, 0
    """
    run("gcc", "-no-pie", "-z", "noexecstack", "-x", "assembler", "-", "-o", folder / "main", input=source)
    assert "far more work than its size warrants" in answer_for(symbolize, folder / "main")["problem"]


def test_a_fifo_is_no_debug_file(symbolize, build_here, folder):
    split = build_here("-gsplit-dwarf")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=main.dwo", split, "linked", cwd=folder)
    (folder / "main.dwo").unlink()
    os.mkfifo(folder / "main.dwo")
    os.mkfifo(folder / "main.dwp")
    assert "main.dwo is missing" in answer_for(symbolize, split)["problem"]
    assert answer_for(symbolize, folder / "linked")["levels"] == []


def test_a_debug_file_that_the_process_cannot_read_is_not_used(symbolize, build_here, folder, as_root):
    split = build_here("-gsplit-dwarf")
    run("objcopy", "--strip-debug", "--add-gnu-debuglink=main", split, "linked", cwd=folder)
    with waiting_process(*AS_NOBODY) as pid:
        assert answer_for(symbolize, folder / "linked", pid=pid)["levels"][-1]["function"] == "main"
        (folder / "main.dwo").chmod(0o600)
        assert answer_for(symbolize, folder / "linked", pid=pid)["levels"][-1]["function"] is None
        split.chmod(0o700)
        assert answer_for(symbolize, folder / "linked", pid=pid)["levels"] == []
