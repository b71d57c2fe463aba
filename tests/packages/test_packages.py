"""Each way to install gives a Sonde that works away from the checkout. The witness is workload.c."""

import json
import os
import re
import shlex
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from cluster import Cluster
from harness import NOBODY, ROOT, Sonde, new_folder
from made_up_roofs import recording_with_roofs
from serving import Server

ADDITIONS = 1_000_000
DEBIAN_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
GLIBC = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread)\.so")
IS_ROOT = os.geteuid() == 0
UNSHARE = ["unshare", "--mount", *([] if IS_ROOT else ["--map-root-user"])]
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def output(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options)


def only(folder, pattern):
    [path] = folder.glob(pattern)
    return path


@pytest.fixture(scope="module")
def packages(public_folder):
    folder = new_folder(public_folder, 0o755)
    output(ROOT / "scripts/package", "--output", folder)
    return folder


@pytest.fixture(scope="module")
def unpacked(packages, public_folder):
    """The tarballs' folders by machine, under a name that needs quotes."""
    folder = new_folder(public_folder, 0o755) / "my tools"
    folder.mkdir()
    for machine in DEBIAN_NAMES:
        output("tar", "-xf", only(packages, f"*{machine}.tar.gz"), "-C", folder)
    return {machine: only(folder, f"*{machine}") for machine in DEBIAN_NAMES}


class Root:
    """A fresh Debian that has dpkg and no more. Of this machine's files it sees only `shared`."""

    def __init__(self, path, shared):
        self.path, self._shared = path, shared
        needs = ["dpkg", "dash", "coreutils", "diffutils", "libc-bin"]
        cached = output(ROOT / "scripts/debian-root", "amd64", "bookworm", *needs).strip()
        unread = shutil.ignore_patterns("doc", "gconv", "locale", "man")
        shutil.copytree(cached, path, symlinks=True, ignore=unread)

    def enter(self, folder, as_user=False):
        """The words that run a command there."""
        script = ["root=$1; shift"]
        for seen in map(shlex.quote, ["/proc", "/sys", "/dev", str(self._shared)]):
            script.append(f'mkdir -p "$root"{seen}; mount --rbind {seen} "$root"{seen}')
        user = f"--userspec={NOBODY}:{NOBODY}" if as_user and IS_ROOT else ""
        script.append(f'exec /usr/sbin/chroot {user} "$root" "$@"')
        return [*UNSHARE, "sh", "-ec", "\n".join(script), "sh", self.path,
                "/usr/bin/env", "-i", "-C", folder, f"PATH={PATH}", f"HOME={folder}"]

    def sonde(self, binary, folder):
        return Sonde(binary, folder).under(*self.enter(folder, as_user=True))


@pytest.fixture
def root(public_folder, tmp_path):
    yield Root(tmp_path / "root", public_folder)
    shutil.rmtree(tmp_path / "root")


def compile_workload(prefix, folder):
    library = only(prefix, "**/librfevents.a")
    output("gcc", "-O2", "-g", "-pthread", "-DROOFLINE_EVENTS", "-I", prefix / "include",
           Path(__file__).with_name("workload.c"), "-L", library.parent, "-lrfevents",
           "-o", folder / "workload")
    return folder / "workload"


def private_libraries_in(report):
    assert "LD_LIBRARY_PATH=(unset)" in report.process.stdout
    return set(re.findall(r"/lib/sonde/lib/(lib\w+)", report.process.stdout))


def check_tasks(sonde, prefix):
    workload = compile_workload(prefix, sonde.folder)
    overall = sonde.record("run", "--", workload)
    assert sonde.report(overall.recording, "--task", "hotspot").share("add_up") > 0.5
    assert only(overall.recording, "*.html").read_text().startswith("<!doctype html>")

    locks = sonde.record("locks", "--", workload)
    assert locks.row("locks", lock="ledger_lock")["waits"] == 1

    roofline = sonde.record("roofline", "--roofs", recording_with_roofs(sonde), "--", workload)
    assert roofline.row("regions", region="sum")["flops"] == ADDITIONS

    assert private_libraries_in(overall) == private_libraries_in(locks) == set()
    assert private_libraries_in(roofline) <= {"libZydis"}
    for name in ["lib/systemd/system/sonde.service", "share/man/man1/sonde-run.1*",
                 "share/bash-completion/completions/sonde.bash", "share/zsh/site-functions/_sonde",
                 "share/doc/sonde/docs/run.md"]:
        assert only(prefix, name).stat().st_size > 0


def test_deb_installs_works_and_goes_away(packages, root, folder):
    output(*root.enter(folder), "dpkg", "--install", only(packages, "*amd64.deb"))
    check_tasks(root.sonde("sonde", folder), root.path / "usr")
    output(*root.enter(folder), "dpkg", "--purge", "sonde")
    assert list((root.path / "usr").rglob("*sonde*")) == []


def test_rpm_installs_verifies_and_works(packages, root, folder):
    rpm = [*UNSHARE, "rpm", "--root", root.path, "--dbpath", "/var/lib/rpm", "--nodeps"]
    output(*rpm, "--install", only(packages, "*x86_64.rpm"))
    assert output(*rpm, "--verify", "--nouser", "--nogroup", "sonde") == ""
    check_tasks(root.sonde("sonde", folder), root.path / "usr")


def test_tarball_works_from_its_folder(unpacked, root, folder):
    check_tasks(root.sonde(unpacked["x86_64"] / "bin/sonde", folder), unpacked["x86_64"])


def test_tarball_has_what_is_loaded_on_demand(unpacked, root, folder):
    sonde = root.sonde(unpacked["x86_64"] / "bin/sonde", folder)
    recording = sonde.record("system", "--", "true").recording
    sonde.run("report", "-i", recording, "--format", "xlsx", "--output-file", "report.xlsx")
    assert "xl/workbook.xml" in zipfile.ZipFile(folder / "report.xlsx").namelist()
    server = Server(sonde, folder / "data")
    with server.process:
        try:
            assert server.send("GET", "/api/tasks")[0] == 200
        finally:
            server.process.terminate()


def test_tarball_takes_itself_to_nodes_that_lack_its_libraries(unpacked, folder, as_root):
    sonde = Sonde(unpacked["x86_64"] / "bin/sonde", folder)
    workload = compile_workload(unpacked["x86_64"], folder)
    lacking = {"a": ["libZydis.so.4.0"], "b": ["libZydis.so.4.0", "libdw.so.1"]}
    with Cluster(new_folder(folder, 0o755), *lacking) as cluster:
        for name, libraries in lacking.items():
            for library in libraries:
                output(*cluster[name].enter("/"), "mount", "--bind", "/dev/null",
                       f"/usr/lib/x86_64-linux-gnu/{library}")
        job = sonde.record("roofline", "--nodes", "a,b", "--roofs", recording_with_roofs(sonde),
                           "--", workload, env=cluster.env)
    for name in lacking:
        assert sonde.report(job.recording, "--part", name).row("regions", region="sum")["flops"] == ADDITIONS


@pytest.mark.parametrize("machine", DEBIAN_NAMES)
def test_packages_hold_the_same_files_and_need_only_glibc(packages, unpacked, machine, tmp_path):
    tree = unpacked[machine]
    deb, rpm = only(packages, f"*{DEBIAN_NAMES[machine]}.deb"), only(packages, f"*{machine}.rpm")
    files = {f"/usr/{path.relative_to(tree)}" for path in tree.rglob("*") if not path.is_dir()}
    in_deb = set(re.findall(r"^[-l].* root/root .*? \.(/\S+)", output("dpkg-deb", "--contents", deb), re.M))
    query = ["rpm", "--dbpath", tmp_path, "--query", "--package", rpm]
    in_rpm = set(re.findall(r"^[-l].* root +root .*? (/\S+)", output(*query, "--list", "--verbose"), re.M))
    assert in_deb - {"/usr/share/doc/sonde/copyright"} == in_rpm == files

    # That of RHEL 9 and openEuler 22.03, as docs/install.md promises.
    assert output("dpkg-deb", "--field", deb, "Depends") == "libc6 (>= 2.34)\n"
    assert re.findall(r"^lib.*", output(*query, "--requires"), re.M) == ["libc.so.6(GLIBC_2.34)(64bit)"]
    assert output(*query, "--queryformat", "%{ARCH}") == machine
    assert ".so" not in output(*query, "--provides")

    bundled = list((tree / "lib/sonde/lib").iterdir())
    binaries = [tree / "lib/sonde/sonde", *bundled]
    named = set(re.findall(r"Shared library: \[(.*)\]", output("readelf", "--dynamic", *binaries)))
    named |= set(re.findall(r"\0(lib[\w-]+\.so\.[\d.]+)(?=\0)", binaries[0].read_text("latin-1")))
    missing = {name for name in named - {path.name for path in bundled} if not GLIBC.match(name)}
    # The first is to be the system's, and the second is another name for one that is there.
    assert missing == {"libdebuginfod.so.1", "libotf2.so.10"}

    licences = tree / "share/doc/sonde/licenses"
    listed = re.findall(r"^(\S+) +source package \S+ \S+$", (licences / "README").read_text(), re.M)
    assert len(listed) == len(bundled) + len(["libiberty"])
    assert all("opyright" in (licences / package).read_text() for package in listed)


def test_aarch64_tarball_runs_on_its_own_libraries(unpacked, folder):
    recording = Sonde(unpacked["x86_64"] / "bin/sonde", folder).record("system", "--", "true").recording
    # The cross compiler's folder has glibc, and none of Sonde's libraries.
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    sonde = Sonde(unpacked["aarch64"] / "bin/sonde", folder).under(*emulator)
    sonde.run("report", "-i", recording, "--format", "xlsx", "--output-file", "report.xlsx")
    assert "xl/workbook.xml" in zipfile.ZipFile(folder / "report.xlsx").namelist()


def test_a_clone_installs_and_is_then_not_needed(folder, tmp_path):
    clone, prefix = tmp_path / "sonde", folder / "prefix"
    output("git", "clone", "--quiet", "--depth", "1", ROOT.as_uri(), clone)
    # With the options of build/, ccache has the objects.
    options = json.loads((ROOT / "build/meson-info/intro-buildoptions.json").read_text())
    same = [f"-D{one['name']}={str(one['value']).lower()}" for one in options
            if one["name"] in ("werror", "optimization")]
    output(clone / "scripts/install", "--prefix", prefix, *same)
    shutil.rmtree(clone)
    check_tasks(Sonde(prefix / "bin/sonde", folder), prefix)
