"""A path that a profiled process chose reaches only what that process could read."""

import os

import pytest

from harness import NOBODY
from witness import AS_NOBODY, conversation, waiting_process


def write(path, mode=0o644):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"text of {path.name}\n")
    path.chmod(mode)
    return path


def test_only_regular_files_are_read(lookup, folder):
    write(folder / "plain")
    os.mkfifo(folder / "fifo")
    (folder / "loop").symlink_to("loop")
    (folder / "link").symlink_to("plain")
    (folder / "large").write_text("x" * 1025)
    with waiting_process(cwd=folder) as pid, conversation(lookup, "read", pid) as ask:
        for path in "plain", "link", f"/../..{folder}/./plain", "/proc/self/cwd/plain":
            assert ask(path) == "text of plain"
        for path in "fifo", "loop", "large", ".", "plain/", "/dev/zero", f"/proc/{pid}/comm", "x/" * 5000:
            assert ask(path) == ""


def test_root_reads_with_the_rights_of_the_process(lookup, folder, as_root):
    write(folder / "open")
    write(folder / "secret", 0o600)
    write(folder / "of-group", 0o640)
    write(folder / "closed/inside").parent.chmod(0o700)
    (folder / "link").symlink_to("secret")
    paths = ["open", "secret", "of-group", "closed/inside", "link"]
    expected = ["text of open", "", "", "", ""]
    with waiting_process(*AS_NOBODY, cwd=folder) as pid, conversation(lookup, "read", pid) as ask:
        assert [ask(path) for path in paths] == expected
    with waiting_process(cwd=folder) as pid:
        with conversation(lookup, "read", pid) as ask:
            assert all(ask(path) for path in paths)
        with conversation(lookup, "read", pid, NOBODY) as ask:
            assert [ask(path) for path in paths] == expected


def test_being_root_in_a_user_namespace_opens_nothing(lookup, folder, as_root):
    if os.spawnvp(os.P_WAIT, "setpriv", [*AS_NOBODY, "unshare", "--user", "true"]):
        pytest.skip("ordinary users may not make user namespaces")
    with waiting_process(*AS_NOBODY, "unshare", "--user", "--map-root-user") as pid:
        with conversation(lookup, "read", pid) as ask:
            assert ask(write(folder / "open")) == "text of open"
            assert ask(write(folder / "secret", 0o600)) == ""


def test_a_containers_files_are_its_own_even_after_it_ends(lookup, folder, as_root):
    hidden = write(folder / "mount/hidden")
    inside = folder / "mount/inside"
    setup = f"mount -t tmpfs none {folder}/mount; echo inside >{inside}; ln -s {hidden} {folder}/mount/link"
    container = waiting_process("unshare", "--mount", setup=setup)
    with conversation(lookup, "read", container.__enter__()) as ask:
        assert [ask(inside), ask(hidden), ask(folder / "mount/link")] == ["inside", "", ""]
        container.__exit__(None, None, None)
        assert ask(inside) == "inside"
