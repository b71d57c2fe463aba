"""Functions' names and bounds, with binutils as the witness."""

import re
import shutil

import pytest

from witness import function_named, functions, run

LINKERS = ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold"]


def symbols_at(symbolize, binary, addresses):
    return [answer.get("symbol") for answer in symbolize(binary, addresses, "--symbols-only")]


def shown_names(symbolize, binary):
    starts = [function.start for function in functions(binary)]
    return {symbol["shown"] for symbol in symbols_at(symbolize, binary, starts)}


@pytest.mark.parametrize("layout", ["-pie", "-no-pie", "-static"])
@pytest.mark.parametrize("linker", LINKERS)
def test_a_file_offset_leads_to_its_function(symbolize, build, linker, layout):
    binary = build("main.c", "other.c", linker, layout)
    listing = run("objdump", "--disassemble=work", "--file-offsets", binary)
    offset = int(re.search(r"<work> \(File Offset: (\w+)\)", listing)[1], 16)
    work = function_named(binary, "work")
    for answer in symbolize(binary, [offset, offset + work.size - 1], "--offsets", "--symbols-only"):
        assert answer["symbol"] == {"name": "work", "shown": "work", "start": work.start, "size": work.size}


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc"])
def test_a_stripped_library_has_a_function_for_each_unwind_entry(symbolize, build, compiler):
    library = build("main.c", "other.c", "-shared", "-fPIC", "-fvisibility=hidden", "-s", compiler=compiler)
    text = re.search(r"\] \.text +\w+ +(\w+)", run("readelf", "-SW", library))[1]
    entries = re.findall(r"pc=(\w+)\.\.(\w+)", run("readelf", "--debug-dump=frames", library))
    bounds = [(int(start, 16), int(end, 16)) for start, end in entries if start >= text]
    assert len(bounds) >= 3
    for start, end in bounds:
        expected = {"name": None, "shown": None, "start": start, "size": end - start}
        assert symbols_at(symbolize, library, [start, end - 1]) == [expected, expected]


def test_padding_belongs_to_no_function(symbolize, build):
    binary = build("main.c", "other.c", "-falign-functions=256")
    work = function_named(binary, "work")
    assert symbols_at(symbolize, binary, [work.start + work.size]) == [None]


@pytest.mark.parametrize("compiler, flags", [
    *[("gcc", linker) for linker in LINKERS],
    ("gcc", "-fcf-protection -Wl,-z,ibtplt"),
    ("aarch64-linux-gnu-gcc", "-mbranch-protection=standard"),
])
def test_plt_stubs(symbolize, build, compiler, flags):
    binary = build("main.c", "other.c", *flags.split(), compiler=compiler)
    listing = run(compiler.replace("gcc", "objdump"), "--disassemble=main", binary)
    first_call = int(re.search(r"\t(?:call|bl)\s+(\w+) <(?!work|other)", listing)[1], 16)
    assert [symbol["name"] for symbol in symbols_at(symbolize, binary, [first_call, first_call + 5])] == [
        "strtoul@plt"] * 2


def test_a_function_has_the_alias_that_users_know(symbolize):
    library = run("gcc", "-print-file-name=libc.so.6").strip()
    exported = run("nm", "--dynamic", library)
    names = ["malloc", "free", "read", "pthread_mutex_lock"]
    addresses = [int(re.search(rf"^(\w+) . {name}@@", exported, re.MULTILINE)[1], 16) for name in names]
    assert [symbol["name"] for symbol in symbols_at(symbolize, library, addresses)] == names


def test_a_stripped_go_program_keeps_its_names(symbolize, go_program, folder):
    stripped = shutil.copy(go_program(), folder)
    run("strip", stripped)
    names = ["main.sum", "main.main", "runtime.mallocgc"]
    addresses = [function_named(go_program(), name).start + 1 for name in names]
    assert [symbol["name"] for symbol in symbols_at(symbolize, stripped, addresses)] == names


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_regions_and_clones_keep_their_suffixes(symbolize, build, compiler):
    binary = build("regions.c", "-fopenmp", "-O3", compiler=compiler)
    assert {"a", "a._omp_fn.0", "a._omp_fn.1", "scale.constprop.0"} <= shown_names(symbolize, binary)


def test_cxx_names_are_whole(symbolize, build):
    assert {
        "arrange<(Order)0>",
        "arrange<(Order)1>",
        "std::_Function_handler<void (int), main::{lambda(int)#1}>::_M_invoke",
    } <= shown_names(symbolize, build("templates.cc", "-gdwarf-5"))


def test_fortran_module_procedures(symbolize, build):
    assert "solver::relax" in shown_names(symbolize, build("solver.f90"))


@pytest.mark.parametrize("flags, expected", [
    (["-O"], "tally::tally"),
    (["-O", "-Csymbol-mangling-version=v0"], "tally::tally::<core::option::Option<usize>>"),
])
def test_rust_names(symbolize, rust_program, flags, expected):
    names = shown_names(symbolize, rust_program(*flags))
    assert expected in names
    assert [name for name in names if name.startswith(("_R", "_ZN"))] == []
