"""Command lines as written for Kunpeng DevKit and AMDuProfSys. The witness is what their manuals say that the
options mean. docs/migrating.md has the differences."""

import json
import shlex
import zipfile

import pytest

import servers
from guest import devices

CPUS = range(16)
SPE = "arm_spe_0"

# A line, and what its plan must hold: values of facts or of an event's columns, or a part of a note.
DEVKIT = [
    ("top-down -d 10 -D 2 -i 1 -l 0 -r user -L 0 -c 0-2",
     dict(duration_s=10, delay_s=2, kernel=False, cpus=[0, 1, 2])),
    ("top-down -L 1 -p ALL", dict(config="0x2014", cpus=[*CPUS])),
    ("top-down -L 2 -p 1,2", dict(config="0x7002")),
    ("top-down -L 3 -G batch", dict(config="0x7007")),
    ("top-down -L 4 -o out --package ./app -d 5", dict(config="0x2004", duration_s=None)),
    ("top-down --profile-level 5 --collection-range kernel --cpu 0,1,2 --duration 3 --delay 1 --interval 1 "
     "--log-level 3", dict(config="0x1010", user=False, duration_s=3, delay_s=1)),
    ("top-down -L 6", dict(config="0x201d")),
    ("hotspot -c 0 -d 5 -D 1 -i 2 -f 200 -e cycles -t 5 -g -r all -o out --package -s . --dwarf --long-name",
     dict(event="cycles", frequency_hz=200, cpus=[0], note="--dwarf changes nothing")),
    ("hotspot -e inst_retired --frequency 1 --src-dir . ./app", dict(config="0x8", frequency_hz=1)),
    ("hotspot --event br_mis_pred --cgroup batch", dict(config="0x10")),
    ("miss -m 1 -P 1024 -t 5 -c 0 -d 3 -D 1 -i 1 -r user -o out --package -s . --dwarf --long-name",
     dict(pmu=SPE, cpus=[0], kernel=False)),
    ("miss -m 2 -P 4294967295 ./app", dict(pmu=SPE, config1="0x20")),
    ("miss -m 3 -p ALL", dict(pmu=SPE, cpus=[*CPUS])),
    ("miss -m 4 -L 4095", dict(pmu=SPE)),
    ("numafast -d 2 -i 2 -c 2048 -n 30 -t 10 -f --outpath out --package -l 0",
     dict(pmu=SPE, duration_s=2, cpus=[*CPUS], note="--file changes nothing")),
    ("numafast -d 172800 --count 4294967295 --num 100 --threads 1 --file --output out -p ALL",
     dict(pmu=SPE, duration_s=172800)),
    ("memory -m 1 -P 100 -d 1 -c 0-2 -i 1", dict(pmu="hisi_sccl1_ddrc0", poll_s=0.1)),
    ("memory -m 2 -P 1000 -d 2", dict(config="0x17", poll_s=1)),
    ("memory -m 3", dict(pmu="hisi_sccl3_ddrc3")),
    ("turbostat -c 0-2 -d 3 -i 1 -l 1 --bmc", dict(event="cycles", cpus=[0, 1, 2], duration_s=3)),
    ("hpc-perf -o out -l 1 -d 10 -D 1 -L summary ./app", dict(duration_s=10, delay_s=1)),
    ("hpc-perf -L detail --critical-path --mpi-only -D 2 -d 10 ./app", dict(duration_s=12, note="--from")),
    ("hpc-perf -L graphic --topn 5 --call-stack --rank-fuzzy 12800 --region-max 1000 --rdma-collect 15 ./app",
     dict(poll_s=15, note="--region-max change nothing")),
    ("roofline -m total -o out -l 1 ./app", dict(event="cpu-clock")),
    ("roofline -m region --hbm-mode cache ./app", dict(note="--hbm-mode changes nothing")),
]

AMDUPROFSYS = [
    ("--config core,l3,df -a -o /tmp/all ./app", dict(pmu="amd_df", cpus=[0, 8])),
    ("collect -s core,l3,df,umc,hsmp -C 0,5-7 -d 5 -D 500 -I 100",
     dict(pmu="cpu", cpus=[0, 5, 6, 7], duration_s=5, delay_s=0.5, poll_s=0.1, note="/dev/hsmp")),
    ("collect --config core --affinity 0,1 --no-inherit ./app -d 5", dict(config="0xc0", duration_s=None)),
    ("collect --config core --pid 1", dict(config="0xc0")),
    ("collect --config core -t 1", dict(config="0xc0")),
    ("collect -i events.ini --all-cpus", dict(config="0xc4")),
    ("collect --input-file events.ini --cpu 3", dict(config="0xc4", cpus=[3])),
    ("collect --config events.ini -a", dict(config="0xc4")),
    ("collect --use-linux-perf --force --mux-interval 8 -a",
     dict(pmu="amd_l3", note="--force changes nothing")),
    ("collect --use-amd-driver --mux-interval-core 8 --mux-interval-l3 8 --mux-interval-df 8 -a",
     dict(note="--use-amd-driver changes nothing")),
    ('--metrics core/Rest="0x4300C2-0x4100C4",core/PerKilo="(Rest*1000)/0x4300C0" -a',
     dict(config="0xc4", kernel=False)),
    ('-m l3/Misses="0x0300C00000400104",core/Work="aperf/mperf*tsc+irperf+0x4300C0" -a', dict(pmu="amd_l3")),
    ("--enable-irperf -a -d 5 -I 100 -T -G ccx --set-precision 2 -V --export-session",
     dict(poll_s=0.1, note="irperf")),
    ("--system-info", dict(family="0x19", packages=2)),
]


def two_sockets(root):
    each, halves = [(cpu, [cpu]) for cpu in CPUS], [(0, [*CPUS[:8]]), (1, [*CPUS[8:]])]
    parts = {"PU": each, "Core": each, "L3Cache": halves, "NUMANode": halves, "Package": halves}
    server = servers.Server(root, parts)
    server.write(servers.sysfs_of(server.parts))
    return server


@pytest.fixture(scope="module")
def kunpeng(tmp_path_factory):
    server = two_sockets(tmp_path_factory.mktemp("kunpeng"))
    server.write({"proc/cpuinfo": "processor\t: 0\nCPU implementer\t: 0x48\nCPU architecture: 8\n"
                                  "CPU variant\t: 0x1\nCPU part\t: 0xd01\nCPU revision\t: 0\n"})
    dies = dict(zip((1, 3), server.domains("NUMANode")))
    server.add_pmus(devices.arm_core(CPUS), devices.spe(CPUS), *devices.hisilicon_uncore(dies))
    return server


@pytest.fixture(scope="module")
def epyc(tmp_path_factory):
    server = two_sockets(tmp_path_factory.mktemp("epyc"))
    server.identify_as("AuthenticAMD", 0x19, 0x11)
    uncore = devices.amd_uncore(server.domains("Package"), server.domains("L3Cache"))
    server.add_pmus(devices.amd_core(), devices.msr(), *uncore)
    return server


def assert_plans(sonde, server, line, wanted):
    words = shlex.split(line)
    first = next(at for at, word in enumerate(words) if word.startswith("-"))
    words[first:first] = ["--dry-run", "--machine", server.root, "--format", "json"]
    plan = json.loads(sonde.run(*words).stdout)
    assert wanted.get("note", "") in " ".join(plan["notes"])
    events = plan["tables"].get("events", {}).get("rows") or [{}]
    values = {name: value for name, value in wanted.items() if name != "note"}
    assert values in [{name: {**plan["facts"], **event}[name] for name in values} for event in events]


@pytest.mark.parametrize("line, wanted", DEVKIT, ids=[line for line, _ in DEVKIT])
def test_devkit(sonde, kunpeng, line, wanted):
    assert_plans(sonde, kunpeng, f"tuner {line}", wanted)


@pytest.mark.parametrize("line, wanted", AMDUPROFSYS, ids=[line for line, _ in AMDUPROFSYS])
def test_amduprofsys(sonde, epyc, folder, line, wanted):
    (folder / "events.ini").write_text("[core]\nTaken = 0x4300C4\n")
    assert_plans(sonde, epyc, line, wanted)


def test_lines_that_only_tell(sonde, kunpeng):
    for line, word in [("--help", "hotspot"), ("--help-all", "--group-by"), ("-v", "sonde "),
                       ("--enable-irperf", "irperf"), ("tuner miss -h", "--latency"),
                       (f"tuner hotspot list --machine {kunpeng.root}", "br_mis_pred")]:
        assert word in sonde.run(*line.split()).stdout
    refused = sonde.run("tuner", "memory", "-m", 4, "--dry-run", "--machine", kunpeng.root, status=125)
    assert "HBM" in refused.stderr


def test_collect_and_report_later(sonde, folder):
    sonde.run(*"tuner hotspot -o hot --package true".split())
    assert "Hotspot" in sonde.run(*"report -i hot.tar".split()).stdout

    (folder / "events.ini").write_text("[os]\nFaults = page-faults\n")
    sonde.run(*"collect -i events.ini -I 20 -o all sleep 0.05".split())
    assert "Faults" in sonde.run(*"report -i all/all.ses -f csv".split()).stdout
    sonde.run(*"report -i all/all.ses -f xls -G numa -o book.xlsx".split())
    assert "xl/workbook.xml" in zipfile.ZipFile(folder / "book.xlsx").namelist()
    sonde.run(*"report --input-file all/all.ses --ini events.ini --output-file sum.csv --format csv "
               "--group-by package -T --set-precision 2 -V --export-session".split())
    assert "AVG" in next(folder.rglob("*_timeseries.csv")).read_text() and (folder / "all.zip").exists()


def test_a_command_of_perfs_is_told_its_twin(sonde):
    assert "sonde counters" in sonde.run("stat", "true", status=2).stderr
    assert "sonde run true" in sonde.run("true", status=2).stderr
