"""`sonde system` on a cgroup with limits, and on a disk whose latency is known."""

import re
import shutil

from pytest import approx

from lab import ARM, modules_in_load_order, on

GROUP = "/sys/fs/cgroup/limited"


@on(ARM)
def test_a_cgroup_under_a_quota(sonde, guest, undo, spinner):
    """The limits are those of the group above it. Its short processes have a parent outside."""
    guest.run(f"""
        echo +cpu +memory >/sys/fs/cgroup/cgroup.subtree_control
        mkdir -p {GROUP}/inner/deepest
        echo 25000 100000 >{GROUP}/cpu.max
        echo 100M >{GROUP}/memory.max
    """)
    undo("echo -cpu -memory >/sys/fs/cgroup/cgroup.subtree_control")
    undo(f"rmdir {GROUP}/inner/deepest {GROUP}/inner {GROUP}")
    inside, outside = spinner("inside"), spinner("outside")
    guest.run(f"echo {inside.pid} >{GROUP}/inner/deepest/cgroup.procs")
    report = sonde.as_ordinary_user().record("system", "--cgroup", "limited/inner", "--duration", "1")
    limits = report.row("limits")
    assert (limits["quota_cpus"], limits["memory_limit_bytes"]) == (0.25, 100 << 20)
    assert limits["throttled_share"] > 0.8 and "cpu-throttled" in report.findings
    assert report.row("processes", command="inside")["cpu_share"] == approx(0.25, abs=0.05)
    assert report.facts["cgroup_cpu_stalled_share"] > 0.1
    assert not report.rows("processes", pid=outside.pid)

    guest.run(f"echo {inside.pid} >/sys/fs/cgroup/cgroup.procs; echo max >{GROUP}/cpu.max")
    visit = f"echo $$ >{GROUP}/inner/cgroup.procs; for n in $(seq 10000); do :; done"
    report = sonde.record("system", "--cgroup", "limited/inner", "--tick", "1h",
                          "sh", "-c", '(exec sh -c "$0"); times', visit)
    used_s = sum(map(float, re.findall(r"m([\d.]+)s", report.process.stdout.splitlines()[1])))
    assert report.rows("processes") == []
    assert report.facts["cpu_s"] == report.facts["untraced_cpu_s"] == approx(used_s, abs=0.04)
    assert used_s > 0.05


@on(ARM)
def test_a_disk_that_takes_5_ms(sonde, guest, undo, folder):
    for file in modules_in_load_order(guest.machine.kernel_root(), ["null_blk"]):
        name = file.name.split(".")[0]
        options = "irqmode=2 completion_nsec=5000000" if name == "null_blk" else ""
        guest.run(f"insmod {shutil.copy(file, folder)} {options}")
        undo(f"rmmod {name}")
    read = "dd if=/dev/nullb0 of=/dev/null bs=64k count=100 iflag=direct"
    report = sonde.record("system", "sh", "-c", f"for n in 0 1 2 3; do {read} skip=${{n}}000 & done; wait")
    disk, elapsed_s = report.row("disks", disk="nullb0"), report.facts["elapsed_s"]
    assert (disk["reads"], disk["writes"], disk["request_bytes"]) == (400, 0, 64 << 10)
    assert disk["requests_per_s"] == approx(400 / elapsed_s, rel=0.05)
    # While the guest idles its clock is the host's, so a busy host makes the disk slower.
    waited_s = int(guest.run("cat /sys/block/nullb0/stat").stdout.split()[3]) / 1000
    assert 0.0045 < disk["latency_s"] == approx(waited_s / 400, rel=0.01)
    assert 4.1 > disk["queue_depth"] == approx(waited_s / elapsed_s, rel=0.05)
    assert report.facts["read_bytes"] == 400 * (64 << 10)
    assert report.row("resources", resource="Disks")["of"] == "nullb0"
