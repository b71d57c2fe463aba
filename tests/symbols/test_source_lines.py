"""Lines and inlined calls agree with llvm-symbolizer, whatever made the binary."""

import itertools
import shutil
from pathlib import Path

import pytest

from witness import (addresses_in, assert_agreement, build_id, code_addresses, function_named, llvm_levels,
                     run)

LINKS = list(itertools.product(["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold"],
                               ["-pie", "-no-pie", "-static"]))
FORMATS = [
    *itertools.product(["gcc", "clang"], ["-gdwarf-2", "-gdwarf-3", "-gdwarf-4", "-gdwarf-5", "-g1"]),
    ("gcc", "-gdwarf64"),
    ("gcc", "-flto"),
    ("gcc", "-flto -gdwarf-4"),
    ("gcc", "-fdebug-prefix-map=/=./"),
    ("clang", "-gdwarf64"),
    ("clang", "-flto -fuse-ld=lld"),
    ("clang", "-flto=thin -fuse-ld=lld"),
    ("clang", "-ffunction-sections -fbasic-block-sections=all"),
    ("aarch64-linux-gnu-gcc", "-gdwarf-5"),
]


def check(symbolize, binary, addresses=None, depth=2):
    addresses = addresses or code_addresses(binary)
    assert_agreement(symbolize(binary, addresses), llvm_levels(binary, addresses), depth)


def own_addresses(binary):
    own = [function_named(binary, name) for name in ("main", "work", "other")]
    return [address for function in own for address in addresses_in(function)]


def line_with(path, text):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1) if text in line)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_chain_of_inlined_calls_is_as_in_the_source(symbolize, build, compiler):
    binary = build("main.c", "other.c", compiler=compiler)
    header, source = build.sources / "mix.h", build.sources / "main.c"
    expected = [
        {"function": function, "file": str(path), "line": line_with(path, mark),
         "declared_file": str(path), "declared_line": line_with(path, f"void {function}(")}
        for function, path, mark in [("innermost", header, "innermost line"),
                                     ("middle", header, "call of innermost"),
                                     ("outer", source, "call of middle"),
                                     ("work", source, "call of outer")]
    ]
    answers = symbolize(binary, addresses_in(function_named(binary, "work")))
    assert expected in [answer["levels"] for answer in answers]


@pytest.mark.parametrize("compiler, flags", FORMATS)
def test_formats(symbolize, build, compiler, flags):
    check(symbolize, build("main.c", "other.c", *flags.split(), compiler=compiler), depth=4)


@pytest.mark.parametrize("source, flags, header", [
    ("../src/./main.c", [], "{folder}/src/mix.h"),
    ("../deep/link/../src/main.c", [], "{folder}/src/mix.h"),
    ("../src/main.c", ["-fdebug-prefix-map={folder}=."], "src/mix.h"),
    ("../src/main.c", ["-fdebug-prefix-map={folder}/build=."], "../src/mix.h"),
])
def test_a_header_has_one_path(symbolize, folder, source, flags, header):
    shutil.copytree(Path(__file__).with_name("programs"), folder / "src")
    (folder / "build").mkdir()
    (folder / "deep").mkdir()
    (folder / "deep/link").symlink_to("../build")
    flags = [flag.format(folder=folder) for flag in flags]
    run("gcc", "-O2", "-g", *flags, source, "../src/other.c", "-o", "main", cwd=folder / "build")
    answers = symbolize(folder / "build/main", own_addresses(folder / "build/main"))
    levels = [level for answer in answers for level in answer["levels"]]
    paths = {level["file"] for level in levels if level["function"] == "middle"}
    assert paths == {header.format(folder=folder)}


def test_32_bit_code(symbolize, build):
    check(symbolize, build("other.c", "-m32", "-shared", "-fPIC", "-nostdlib"), depth=3)


@pytest.mark.parametrize("linker, layout", LINKS)
def test_linkers(symbolize, build, linker, layout):
    binary = build("main.c", "other.c", linker, layout)
    check(symbolize, binary, own_addresses(binary), depth=4)


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
@pytest.mark.parametrize("compiler, version", [("gcc", 4), ("gcc", 5), ("clang", 4), ("clang", 5)])
def test_discarded_code_claims_no_address(symbolize, build, compiler, version, linker):
    flags = ["unused.c", "other.c", f"-gdwarf-{version}", "-ffunction-sections", f"-fuse-ld={linker}"]
    whole = build("main.c", *flags, compiler=compiler)
    collected = build("main.c", *flags, "-Wl,--gc-sections", compiler=compiler)
    assert function_named(whole, "unused").size > function_named(collected, "main").start
    levels = [answer["levels"] for answer in symbolize(collected, own_addresses(collected))]
    assert levels == [answer["levels"] for answer in symbolize(whole, own_addresses(whole))]
    assert symbolize(collected, [function_named(collected, "_start").start])[0]["levels"] == []


def test_units_of_two_compilers_of_which_one_lists_its_addresses(symbolize, build, folder):
    run("clang", "-O2", "-g", "-c", "other.c", "-o", folder / "other.o", cwd=build.sources)
    binary = build("main.c", folder / "other.o", "-gz")
    check(symbolize, binary, own_addresses(binary))


@pytest.mark.parametrize("compiler, flags", [("g++", "-gdwarf-5"), ("g++", "-gdwarf-4 -fdebug-types-section"),
                                             ("g++", "-flto"), ("clang++", "-fdebug-types-section")])
def test_cxx(symbolize, build, compiler, flags):
    check(symbolize, build("templates.cc", *flags.split(), compiler=compiler), depth=4)


def test_openmp_regions(symbolize, build):
    binary = build("regions.c", "-fopenmp")
    check(symbolize, binary, depth=1)
    region = symbolize(binary, [function_named(binary, "a._omp_fn.1").start])[0]
    assert region["levels"][-1]["function"] == "a._omp_fn.1"


def test_fortran(symbolize, build):
    check(symbolize, build("solver.f90"))


def test_rust(symbolize, rust_program):
    check(symbolize, rust_program("-O"), depth=5)


def test_go(symbolize, go_program):
    check(symbolize, go_program())


def test_the_c_library_with_its_debug_package(symbolize):
    library = run("gcc", "-print-file-name=libc.so.6").strip()
    identity = build_id(library)
    check(symbolize, library, code_addresses(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug"))


def test_functions_without_a_linkage_name_get_their_containers(symbolize, build):
    binary = build("templates.cc", "-gdwarf-5")
    answers = symbolize(binary, code_addresses(binary, most=20000))
    names = {level["function"] for answer in answers for level in answer["levels"]}
    assert {"(anonymous namespace)::Counter::add", "main::{lambda}::operator()"} <= names
