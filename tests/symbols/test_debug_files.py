"""Debug information that was moved, compressed, shared or split gives the answers that it gave before."""

import functools
import http.server
import os
import shutil
import threading

import pytest

from witness import build_id, code_addresses, run, waiting_process


class Original:
    """What Sonde says of a binary before the test changes it."""

    def __init__(self, symbolize, binary):
        self.ask = functools.partial(symbolize, addresses=code_addresses(binary, most=500))
        self.answers = self.ask(binary)
        assert max(len(answer["levels"]) for answer in self.answers) >= 3


@pytest.fixture
def binary(build, folder):
    return shutil.copy(build("main.c", "other.c"), folder / "main")


def separate(binary, debug_file):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", binary, debug_file)
    run("strip", binary)


@pytest.mark.parametrize("codec", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(symbolize, binary, codec):
    original, size = Original(symbolize, binary), binary.stat().st_size
    run("objcopy", f"--compress-debug-sections={codec}", binary)
    assert binary.stat().st_size < size
    assert original.ask(binary) == original.answers


@pytest.mark.parametrize("place", ["main.debug", ".debug/main.debug"])
@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_debug_link(symbolize, build, folder, place, identity):
    binary = shutil.copy(build("main.c", "other.c", f"-Wl,--build-id={identity}"), folder)
    original = Original(symbolize, binary)
    separate(binary, folder / place)
    run("objcopy", f"--add-gnu-debuglink={folder / place}", binary)
    assert original.ask(binary) == original.answers

    shutil.copy(build("main.c", "other.c", "-O1", f"-Wl,--build-id={identity}"), folder / place)
    answers = original.ask(binary)
    assert not any(answer["levels"] or answer.get("symbol", {}).get("name") for answer in answers)
    assert f"{folder / place} is the debug file of another build" in answers[-1]["problem"]


def test_build_id_folder_in_the_mounts_of_the_process(symbolize, binary, folder, as_root):
    original, identity = Original(symbolize, binary), build_id(binary)
    separate(binary, folder / f"debug/.build-id/{identity[:2]}/{identity[2:]}.debug")
    assert not any(answer["levels"] for answer in original.ask(binary))
    with waiting_process("unshare", "--mount", setup=f"mount --bind {folder}/debug /usr/lib/debug") as pid:
        assert original.ask(binary, pid=pid) == original.answers


def test_mini_debug_info(symbolize, binary, folder):
    original = Original(symbolize, binary)
    separate(binary, folder / "mini")
    run("strip", "--strip-debug", folder / "mini")
    run("xz", folder / "mini")
    run("objcopy", "--add-section", f".gnu_debugdata={folder}/mini.xz", binary)
    assert [each["symbol"] for each in original.ask(binary)] == [each["symbol"] for each in original.answers]


@pytest.mark.parametrize("flags", [[], ["--dwarf-5"]])
def test_dwz(symbolize, build, folder, flags):
    binary = shutil.copy(build("templates.cc", "-gdwarf-5"), folder / "first")
    original = Original(symbolize, binary)
    run("dwz", *flags, "--multifile", "shared", "first", shutil.copy(binary, folder / "second"), cwd=folder)
    assert original.ask(binary) == original.answers

    (folder / "shared").unlink()
    answers = original.ask(binary)
    assert "needs shared, which is missing" in answers[-1]["problem"]
    assert own_lines(answers) == own_lines(original.answers)


def own_lines(answers):
    return [[level["line"] for level in answer["levels"][:1]] for answer in answers]


@pytest.mark.parametrize("compiler, version, packager", [
    ("gcc", 4, "dwp"), ("gcc", 5, None), ("clang", 4, "llvm-dwp"), ("clang", 5, "llvm-dwp"),
])
def test_split_dwarf(symbolize, build_here, folder, compiler, version, packager):
    flags = [f"-gdwarf-{version}", "-ffunction-sections"]
    original = Original(symbolize, build_here(*flags, compiler=compiler, name="whole"))
    binary = build_here(*flags, "-gsplit-dwarf", compiler=compiler)
    assert original.ask(binary) == original.answers
    if packager:
        run(packager, "main.dwo", "other.dwo", "-o", "package", cwd=folder)

    build_here(*flags, "-gsplit-dwarf", "-O0", compiler=compiler, name="rebuilt")
    answers = original.ask(binary)
    assert own_lines(answers) == own_lines(original.answers)
    assert all(len(answer["levels"]) <= 1 for answer in answers)
    assert answers[-1]["problem"].startswith(f"Inlined functions of {binary} are missing")

    if packager:
        (folder / "package").rename(folder / "main.dwp")
        assert original.ask(binary) == original.answers


def test_debuginfod_is_asked_only_if_the_user_names_a_server(symbolize, binary, folder):
    original = Original(symbolize, binary)
    separate(binary, folder / f"served/buildid/{build_id(binary)}/debuginfo")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder / "served")
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    environment["DEBUGINFOD_CACHE_PATH"] = str(folder / "cache")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        fetched = original.ask(binary, env={**environment, "DEBUGINFOD_URLS": url})
        unasked = original.ask(binary, env=environment)
        server.shutdown()
    assert [answer["levels"] for answer in fetched] == [answer["levels"] for answer in original.answers]
    assert not any(answer["levels"] for answer in unasked)
