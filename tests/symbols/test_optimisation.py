"""Builds without optimisation are told from the rest, with no false alarm."""

import pytest

from witness import code_addresses, functions, function_named


def is_called_unoptimised(symbolize, binary, name):
    answer = symbolize(binary, [function_named(binary, name).start])[0]
    assert answer["levels"]
    return answer["unoptimised"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags, expected", [
    ("-O0", True), ("-O0 -gdwarf-4", True), ("-O0 -gsplit-dwarf", True),
    ("-O0 -O2", False), ("-Og", False), ("-O", False), ("-gdwarf-3", False), ("-g1", False),
    ("-fno-inline -fno-omit-frame-pointer", False), ("-gno-record-gcc-switches", False),
])
def test_c(symbolize, build_here, compiler, flags, expected):
    assert is_called_unoptimised(symbolize, build_here(*flags.split(), compiler=compiler), "main") == expected


@pytest.mark.parametrize("level, expected", [("-O0", True), ("-O2", False)])
def test_clang_for_aarch64(symbolize, build, level, expected):
    binary = build("main.c", "other.c", level, "--target=aarch64-linux-gnu", "-fuse-ld=lld", compiler="clang")
    assert is_called_unoptimised(symbolize, binary, "main") == expected


def test_a_pragma_overrules_the_option(symbolize, build_here, folder):
    (folder / "pragma.h").write_text('#pragma GCC optimize("O3")\n')
    assert not is_called_unoptimised(symbolize, build_here("-O0", "-include", "pragma.h"), "main")


def test_a_link_without_an_option_says_nothing_of_its_parts(symbolize, build_here):
    assert not is_called_unoptimised(symbolize, build_here("-flto"), "main")


@pytest.mark.parametrize("level, expected", [("-O0", True), ("-O2", False)])
def test_fortran(symbolize, build, level, expected):
    assert is_called_unoptimised(symbolize, build("solver.f90", level), "__solver_MOD_relax") == expected


def test_rust(symbolize, rust_program):
    optimised, plain = rust_program("-O"), rust_program()
    assert not any(answer["unoptimised"] for answer in symbolize(optimised, code_addresses(optimised)))
    name = next(function.name for function in functions(plain) if "5tally5tally" in function.name)
    assert is_called_unoptimised(symbolize, plain, name)


def test_go(symbolize, go_program):
    assert not is_called_unoptimised(symbolize, go_program(), "main.sum")
    assert is_called_unoptimised(symbolize, go_program("-gcflags=-N -l"), "main.sum")
