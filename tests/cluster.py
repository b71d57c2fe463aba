"""Hosts made of network namespaces, each with a real sshd. It needs root, and changes nothing outside them.

    with Cluster(folder, "a", "b") as cluster:
        sonde.run("system", "--nodes", "a,b", "-d", "1", env=cluster.env)

They are joined by a bridge that leads nowhere else. The `ssh` on the PATH of `env` is OpenSSH's, run at that
bridge with the cluster's config and keys. The hosts share this machine's files, but for their homes, their
TMPDIR and the folder `cluster.local`. No host has Sonde on its PATH.

`cluster.py FOLDER NAME...` prints that PATH, and keeps the hosts until its input ends.
"""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

from harness import wait_until

SSHD_CONFIG = """
HostKey {keys}/host
AuthorizedKeysFile {keys}/user.pub
PidFile none
StrictModes no
UsePAM no
UseDNS no
MaxStartups 100
SetEnv TMPDIR={home}/tmp {variables}
"""

SSH_CONFIG = """
IdentityFile {keys}/user
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {keys}/known_hosts
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
KexAlgorithms curve25519-sha256
"""

PASSWD = "root:x:0:0::{home}:/bin/sh\nsshd:x:100:65534::/run/sshd:/bin/false\n"

BOOT = """
hostname {name}
mount -t tmpfs tmpfs /run
mkdir -m 755 /run/sshd
mount --bind {home}/local {local}
mount --bind {home}/passwd /etc/passwd
mount --bind {keys}/shadow /etc/shadow
mount --bind {keys}/hosts /etc/hosts
ip link add eth0 type veth peer name port{number} netns {hub}
nsenter -t {hub} -n ip link set port{number} master hub up
ip address add {address}/24 dev eth0
ip link set eth0 up
ip link set lo up
exec /usr/sbin/sshd -D -E {home}/sshd.log -f {home}/sshd_config
"""

# They tell a sanitized Sonde how to fail.
PASSED_ON = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "G_SLICE", "G_DEBUG")


def write_program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def network_of(pid):
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


class Host:
    def __init__(self, name, number, folder):
        self.name, self.number, self.home = name, number, folder / f"home-{name}"
        self.address = f"192.0.2.{number}"
        self.local = self.home / "local"  # what it sees as `cluster.local`
        self.temporary = self.home / "tmp"
        self.sshd = None
        self.local.mkdir(parents=True)
        self.temporary.mkdir()

    def enter(self, folder):
        """The words that run a command there, in a folder, with no ssh."""
        return ["nsenter", "-t", str(self.sshd.pid), "-n", "-u", "-m", "env", "-C", str(folder)]

    def processes(self):
        """All that run there but the listening sshd."""
        network = network_of(self.sshd.pid)
        pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
        return [pid for pid in pids if pid != self.sshd.pid and network and network_of(pid) == network]

    def signal_all(self, number):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def is_listening(self):
        log = self.home / "sshd.log"
        assert self.sshd.poll() is None, f"{self.name} did not start"
        return log.exists() and "listening" in log.read_text()

    @contextlib.contextmanager
    def unplugged(self):
        """Its packets vanish, so that its connections hang."""
        link = [*self.enter("/"), "ip", "link", "set", "eth0"]
        subprocess.run([*link, "down"], check=True)
        try:
            yield
        finally:
            subprocess.run([*link, "up"], check=True)

    def drop_connections(self):
        for pid in self.processes():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if Path(f"/proc/{pid}/comm").read_text().startswith("sshd"):
                    os.kill(pid, signal.SIGKILL)


class Cluster:
    """`cluster["a"]` is a Host. The name `stranger` leads to the first, and has no known host key."""

    def __init__(self, folder, *names):
        self._folder = folder
        self._keys = folder / "keys"
        self._hub = None
        self.local = folder / "local"
        self.hosts = {name: Host(name, number, folder) for number, name in enumerate(names, start=1)}
        self.env = {"PATH": f"{folder}/bin:{os.environ['PATH']}"}

    def __getitem__(self, name):
        return self.hosts[name]

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            undo.push(self)
            self._make_keys()
            self._start_hub()
            for host in self.hosts.values():
                self._boot(host)
            wait_until(lambda: all(host.is_listening() for host in self.hosts.values()))
            undo.pop_all()
        return self

    def __exit__(self, *_):
        booted = [host for host in self.hosts.values() if host.sshd]
        for host in booted:
            host.signal_all(signal.SIGKILL)
        for process in filter(None, [*(host.sshd for host in booted), self._hub]):
            process.kill()
            process.communicate()

    def _make_keys(self):
        keys = self._keys
        keys.mkdir()
        self.local.mkdir()
        for name in ("host", "user"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", keys / name], check=True)
        (keys / "known_hosts").write_text(f"{','.join(self.hosts)} {(keys / 'host.pub').read_text()}")
        lines = [f"{host.address} {host.name}\n" for host in self.hosts.values()]
        (keys / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
        (keys / "shadow").write_text("root:*:1::::::\n")
        aliases = {**self.hosts, "stranger": next(iter(self.hosts.values()))}
        entries = [f"Host {name}\nHostName {host.address}\nHostKeyAlias {name}\n"
                   for name, host in aliases.items()]
        (keys / "config").write_text(SSH_CONFIG.format(keys=keys) + "".join(entries))

    def _start_hub(self):
        script = ("ip link add hub type bridge; ip address add 192.0.2.254/24 dev hub; ip link set hub up; "
                  "echo; exec cat")
        self._hub = subprocess.Popen(["unshare", "-n", "sh", "-ec", script], stdin=subprocess.PIPE,
                                     stdout=subprocess.PIPE)
        assert self._hub.stdout.readline(), "cannot make a bridge in a network namespace"
        write_program(self._folder / "bin/ssh",
                      f'exec nsenter -t {self._hub.pid} -n /usr/bin/ssh -F {self._keys}/config "$@"')

    def _boot(self, host):
        variables = " ".join(f"{name}={os.environ[name]}" for name in PASSED_ON if name in os.environ)
        values = {**vars(host), "keys": self._keys, "local": self.local, "hub": self._hub.pid}
        (host.home / "passwd").write_text(PASSWD.format(**values))
        (host.home / "sshd_config").write_text(SSHD_CONFIG.format(**values, variables=variables))
        host.sshd = subprocess.Popen(["unshare", "-n", "-u", "-m", "sh", "-ec", BOOT.format(**values)],
                                     stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    with Cluster(Path(sys.argv[1]).resolve(), *sys.argv[2:]) as started:
        print(f"PATH={started.env['PATH']}", flush=True)
        sys.stdin.read()
