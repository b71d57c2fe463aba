"""Manual pages and completion, as mandoc, bash and zsh read them."""

import re
import subprocess

import pytest

from harness import Sonde, new_folder, wait_until

CASES = [
    ("sonde roo", "roofline"),
    ("sonde tuner top", "top-down"),
    ("sonde help lo", "locks"),
    ("sonde locks --dur", "--duration"),
    ("sonde hotspot -d 5 --format js", "json"),
    ("sonde diff before --format=ht", "html"),
    ("sonde --config core --group-by pa", "package"),
    ("sonde hotspot --output ma", "man1"),
    ("sonde report -i sonde.b", "sonde.bash"),
    ("sonde report rec --time-s", "--time-series"),
    ("sonde report rec --format prom", "prometheus"),
    ("sonde run -d 5 sha224s", "sha224sum"),
    ("sonde run -- sha224s", "sha224sum"),
    ("sonde run cat sonde.b", "sonde.bash"),
]


@pytest.fixture(scope="module")
def saved(sonde_binary, public_folder):
    folder = new_folder(public_folder, 0o755)
    Sonde(sonde_binary, folder).run("help", "--save", ".")
    return folder


def words_of(text):
    return re.sub(r".\x08", "", text).split()


def test_each_command_has_a_clean_page_with_all_of_its_help(sonde, saved):
    commands = re.findall(r"^  (\S+)", sonde.run("help").stdout, re.M)
    pages = sorted((saved / "man1").iterdir())
    assert {page.name for page in pages} == {"sonde.1", *(f"sonde-{name}.1" for name in commands)}
    lint = subprocess.run(["mandoc", "-Tlint", "-Wwarning", *pages], capture_output=True, text=True).stdout
    assert [line for line in lint.splitlines() if "missing date" not in line] == []

    for name in ["run", "counters", "report", "diff", "node"]:
        file = saved / f"man1/sonde-{name}.1"
        page = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=999", file], text=True)
        helped = {word.rstrip(".:") for word in words_of(sonde.run(name, "--help").stdout)}
        assert helped - {word.rstrip(".:") for word in words_of(page)} == {"Usage"}


@pytest.mark.parametrize("start", [
    ["bash", "--norc", "-i", "source sonde.bash"],
    ["bash", "--norc", "-i", "source /usr/share/bash-completion/bash_completion; source sonde.bash"],
    ["zsh", "-f", "-i", "fpath=($PWD $fpath); autoload compinit; compinit -u -D"],
], ids=["bash", "bash-completion", "zsh"])
def test_tab_completes_in_a_real_shell(saved, folder, start):
    *shell, setup = start
    tmux, log = ["tmux", "-f", "/dev/null", "-S", folder / "tmux"], folder / "log"
    typed = f'sonde() {{ echo sonde "$@" >>{log}; }}; {setup}; : >{log}'
    subprocess.run([*tmux, "new-session", "-d", "-c", saved, "env", "HISTFILE=", *shell], check=True)
    try:
        subprocess.run([*tmux, "send-keys", typed, "Enter"], check=True)
        wait_until(log.exists)
        for count, (line, _) in enumerate(CASES, start=1):
            subprocess.run([*tmux, "send-keys", line, "Tab", "Enter"], check=True)
            wait_until(lambda: log.read_text().count("\n") == count)
    finally:
        subprocess.run([*tmux, "kill-server"], check=True)
    expected = [re.sub(r"[^ =]*$", word, line, count=1) for line, word in CASES]
    assert [line.rstrip("/") for line in log.read_text().splitlines()] == expected
