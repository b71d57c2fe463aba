"""The text formats: a JIT compiler's perf map, and the kernel's kallsyms."""

import os
import random
from pathlib import Path

import pytest

from harness import NOBODY
from witness import AS_NOBODY, conversation, run, waiting_process

KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _stext
ffffffff81000000 T startup_64
ffffffff810000f0 t __pfx_vfs_read
ffffffff81000100 T vfs_read
ffffffff81000200 T _etext
ffffffff82000000 D jiffies
ffffffffc0002000 t ext4_sync\t[ext4]
ffffffffc0001000 t ext4_readdir\t[ext4]
"""


@pytest.fixture
def jit(lookup):
    """The map of a process of the test's own, and a function that asks for an address in it."""
    with waiting_process() as pid, conversation(lookup, "jit", pid) as ask:
        path = Path(f"/tmp/perf-{pid}.map")
        path.unlink(missing_ok=True)
        yield path, ask
        path.unlink(missing_ok=True)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def test_the_later_line_wins(jit):
    path, ask = jit
    numbers = random.Random(1)
    owners = {}
    for turn in range(5):
        for number in range(20):
            start, size = numbers.randrange(1, 200), numbers.randrange(1, 40)
            line = f"{start:x} {size:x} compiled {turn} {number}"
            append(path, line + "\n")
            owners.update(dict.fromkeys(range(start, start + size), line))
        assert [ask(address) for address in range(250)] == [owners.get(address, "") for address in range(250)]


def test_a_map_that_comes_late_grows_and_is_written_anew(jit):
    path, ask = jit
    assert ask(0x1000) == ""
    append(path, "not a symbol\n0x1000 0x10 void Main.run(int[])\r\n2000 10 half")
    assert [ask(0x1000), ask(0x2000)] == ["1000 10 void Main.run(int[])", ""]
    append(path, " written\n3000 10 " + "x" * 100000 + "\n4000 10 last\n")
    assert [ask(0x2000), ask(0x3000), ask(0x4000)] == ["2000 10 half written", "", "4000 10 last"]
    path.write_text("5000 10 anew\n")
    assert [ask(0x1000), ask(0x5000)] == ["", "5000 10 anew"]


def test_a_fifo_is_no_map(jit):
    path, ask = jit
    os.mkfifo(path)
    assert ask(0x1000) == ""


def test_another_users_map_is_ignored(jit, as_root):
    path, ask = jit
    path.write_text("1000 10 planted\n")
    os.chown(path, NOBODY, NOBODY)
    assert ask(0x1000) == ""


def test_a_map_may_not_be_a_link_to_a_secret(lookup, folder, as_root):
    secret = folder / "secret"
    secret.write_text("1000 10 secret\n")
    secret.chmod(0o600)
    setup = f"ln -sf {secret} /tmp/perf-$$.map; trap 'rm /tmp/perf-$$.map' EXIT"
    with waiting_process(*AS_NOBODY, setup=setup) as pid, conversation(lookup, "jit", pid) as ask:
        assert ask(0x1000) == ""
        secret.chmod(0o644)
        assert ask(0x1000) == "1000 10 secret"


def test_a_containers_map_has_the_inner_id(lookup, as_root):
    setup = "mount -t tmpfs none /tmp; echo 1000 10 inside >/tmp/perf-$$.map"
    with waiting_process("unshare", "--mount", "--pid", "--fork", setup=setup) as pid:
        child = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        assert run(lookup, "jit", child, input="1008\n") == "1000 10 inside\n"


def test_kernel_symbols(lookup, folder):
    (folder / "kallsyms").write_text(KALLSYMS)
    with conversation(lookup, "kallsyms", folder / "kallsyms") as ask:
        assert ask(0xffffffff81000010) == "ffffffff81000000 f0 startup_64"
        assert ask(0xffffffffc0001fff) == "ffffffffc0001000 1000 ext4_readdir [ext4]"
        assert ask(0xffffffff810001ff) == "ffffffff81000100 100 vfs_read"
        for nowhere in 0x10, 0xffffffff810000f8, 0xffffffff81000200, 0xffffffff82000000, 0xffffffffc0100000:
            assert ask(nowhere) == ""


def test_hidden_kernel_addresses_name_nothing(lookup, folder):
    (folder / "kallsyms").write_text("".join("0" * 16 + line[16:] for line in KALLSYMS.splitlines(True)))
    assert run(lookup, "kallsyms", folder / "kallsyms", input="0\nffffffff81000010\n") == "\n\n"


def test_the_kernels_own_answers_agree_with_its_list(lookup, as_root):
    names = {}
    for address, kind, name, *_ in map(str.split, Path("/proc/kallsyms").read_text().splitlines()):
        if kind in "tT" and name.startswith(("vfs_", "tcp_v4_", "do_sys")) and "init" not in name:
            names.setdefault(int(address, 16), set()).add(name)
    if 0 in names:
        pytest.skip("the kernel hides its addresses")
    with conversation(lookup, "running") as ask:
        answers = {address: ask(address + 1).split() for address in names}
    assert len(answers) > 20
    agreeing = [address for address, answer in answers.items()
                if answer and int(answer[0], 16) == address and answer[2] in names[address]]
    assert len(agreeing) > 0.95 * len(answers)
