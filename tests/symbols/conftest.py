import os
import shutil

import pytest

pytest.register_assert_rewrite("witness")
from harness import ROOT, Compiler, new_folder  # noqa: E402
from witness import Symbolize, run  # noqa: E402


@pytest.fixture(scope="session")
def symbolize(build_folder):
    return Symbolize(build_folder / "tests/symbols/symbolize")


@pytest.fixture(scope="session")
def lookup(build_folder):
    """The path of lookup.c's program."""
    return build_folder / "tests/symbols/lookup"


@pytest.fixture(scope="session")
def build(public_folder):
    """Compiles from tests/symbols/programs/, as `program` does from tests/programs/."""
    return Compiler(ROOT / "tests/symbols/programs", new_folder(public_folder, 0o755))


@pytest.fixture
def build_here(build, folder):
    """Builds main.c and other.c in the test's own folder, where the test may change the files."""
    shutil.copytree(build.sources, folder, dirs_exist_ok=True)

    def build_here(*flags, compiler="gcc", name="main"):
        run(compiler, "-O2", "-g", *flags, "-c", "main.c", "other.c", cwd=folder)
        run(compiler, "main.o", "other.o", "-o", name, cwd=folder)
        return folder / name

    return build_here


@pytest.fixture(scope="session")
def rust_program(build):
    """tally.rs, built once with these flags by Debian's rustc, whose LLVM is that of llvm-symbolizer."""
    def rust_program(*flags):
        binary = build.sources / f"tally{''.join(flags)}"
        if not binary.exists():
            run("/usr/bin/rustc", "-g", *flags, "tally.rs", "-o", binary, cwd=build.sources)
        return binary

    return rust_program


@pytest.fixture(scope="session")
def go_program(build):
    def go_program(*flags):
        binary = build.sources / f"sum{''.join(flags).replace(' ', '')}"
        environment = {**os.environ, "GOCACHE": str(build.sources / "go-cache"), "GOPROXY": "off"}
        if not binary.exists():
            run("go", "build", *flags, "-o", binary, "sum.go", cwd=build.sources, env=environment)
        return binary

    return go_program
