"""Formulas and users' configs, on counts that are written down here."""

import json

import pytest

from harness import ROOT, Report

COUNTS = """\
1000,,r76,100,100.00
3000,,rc0,100,100.00
700,,rc2,100,100.00
400,,rc4,100,100.00
250,,rc2:u,100,100.00
90,,cpu/event=0x1a0,umask=0x1/,50,50.00
8,,page-faults,100,100.00
<not counted>,,rc3,0,0.00
"""

YAML = """\
# A café's config
Events:
  Taken: core/event=0xC4/
Metrics:
  Core:
    Share: { Formula: "taken / 0x4300C2", Unit: Ratio }
"""
JSON = """{
\t"events": {"taken": "core\\/event=0xc4\\/"},
\t"metrics": {"core": {"Share": {"formula": "TAKEN / 0x4300C2", "most": 1}}}
}"""
INI = '; A café\n[Core]\nTaken = 0x4300C4 # raw\n\nShare = "taken / 0x4300C2" ; of branches\n'


@pytest.fixture
def report(sonde):
    def of(*options, counts=COUNTS):
        (sonde.folder / "counts.csv").write_text(counts)
        return sonde.report("counts.csv", "--cpu-model", "zen4", *options)
    return of


def test_formulas(report):
    expected = {
        "0x4300C2-0x4300C4": 300,
        "(M0*1000)/0x4300C0": 100,
        "0x4100C2": 250,
        "0x1004301A0": 90,
        "ex_ret_brn:u": 250,
        "instructions/cycles": 3,
        "page-faults-M0": -292,
        r"cpu@event\=0x1a0\,umask\=1@": 90,
        "min(M0,7)+max(1,2)": 9,
        "d_ratio(1,0)": 0,
        "1 if has_event(0x4300C3) else 2 if M0>1 else 3": 2,
        "1/0": None,
        "0x4300C3+1": None,
        "0x4300C5": None,
        "0x4200C2": None,
        "duration_time": None,
        "source_count(0x4300C2)": None,
    }
    rows = report("-m", ",".join(f'core/M{i}="{text}"' for i, text in enumerate(expected))).rows("metrics")
    assert dict(zip(expected, (row["value"] for row in rows))) == expected
    assert [row["coverage"] for row in rows[2:4]] == [1, 0.5]
    assert all(row["note"] for row in rows if row["value"] is None)


def test_a_formula_takes_its_events_from_one_group(report):
    counts = "100,,r76,11,50.00\n300,,rc0,11,50.00\n200,,r76,22,25.00\n50,,rc2,22,25.00\n"
    rows = report("-m", "core/A=0x4300C0/0x430076,core/B=0x4300C2/0x430076", counts=counts).rows("metrics")
    assert [(row["value"], row["coverage"]) for row in rows] == [(3, 0.5), (0.25, 0.25)]


def test_counts_are_summed_before_they_are_divided(report):
    counts = "CPU0,100,,r76\nCPU1,300,,r76\nCPU0,400,,rc0\nCPU1,300,,rc0\n"
    made = report("-m", "ipc", counts=counts)
    assert {row["scope"]: row["value"] for row in made.rows("metrics")} == {"cpu0": 4, "cpu1": 1}
    assert made.row("totals")["value"] == 1.75


def test_an_impossible_value_is_flagged(report, folder):
    (folder / "mine.yaml").write_text(
        "metrics: {core: {over: {formula: rc0/r76, unit: ratio}, under: {formula: r76/rc0, unit: ratio}}}")
    made = report("--config", "mine.yaml")
    flags = {row["metric"]: row["impossible"] for row in made.rows("metrics")}
    assert flags == {"over": True, "under": False}
    assert any("Impossible" in note and "over" in note for note in made.notes)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name, text", [("a.yaml", YAML), ("a.json", JSON), ("a.INI", INI)],
                         ids=["yaml", "json", "ini"])
def test_files_read_the_same_from_windows(report, folder, name, text, encoding):
    (folder / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert report("--config", name).row("metrics", metric="Share")["value"] == pytest.approx(4 / 7)


def test_a_config_includes_its_neighbour(report, folder):
    (folder / "in").mkdir()
    (folder / "in/base.yaml").write_text(YAML)
    (folder / "in/top.yaml").write_text("include: base.yaml\nmetrics: {core: {twice: 2 * share}}")
    assert report("--config", "in/top.yaml").row("metrics", metric="twice")["value"] == pytest.approx(8 / 7)


@pytest.mark.parametrize("text, message", [
    ("metrics:\n  core:\n    a: 1\n    b: a + nope\n",
     "bad.yaml:4: in core/b: unknown name 'nope' at column 5"),
    ("metrics:\n  core:\n    a: b\n    b: 2 * a\n",
     "bad.yaml:3: in core/a: the formulas form a cycle: a -> b -> a"),
    ("metrics:\n  core:\n    a: a + 1\n", "cycle: a -> a"),
    ("metrics:\n  core:\n    a: (1 + \n",
     "bad.yaml:3: in core/a: syntax error: expected a number or a name at column 5"),
    ("metrics:\n  core:\n    a: {formla: 1}\n", "bad.yaml:3: 'a' has no formula"),
    ("metrics:\n  a: page-faults\n", "bad.yaml:2: 'a' must be a set"),
    ("metrics:\n  core:\n    a: {formula: 1, unit: furlongs}\n", "there is no unit 'furlongs'"),
    ("metrics:\n  core:\n    a: {formula: 1, units: ratio}\n", "bad.yaml:3: 'units' is not a key"),
    ("metrics:\n  core:\n    a: {formula: 1, most: '1,5'}\n", "'most' must be a number"),
    ("metrics:\n  core: {a: 1}\n  core: {b: 2}\n", "bad.yaml:3: 'core' is also at line 2"),
    ("metrics:\n  core:\n    a: 1\n    b: 2\n    A: 3\n", "bad.yaml:5: 'A' is also at line 3"),
    ("metric: {}\n", "bad.yaml:1: 'metric' is not known"),
    ("events:\n  a: {also: b}\n", "bad.yaml:2: 'a' has no code"),
    ("events: {a: r11}\n", "define no metric"),
    ("include: bad.yaml\n", "includes itself"),
    ("include: zen9\n", "there is no config 'zen9'"),
    ("metrics:\n\tcore: {}\n", "bad.yaml:2:1:"),
    ("", "is empty"),
    ("[cores]\nA=1\n", "bad.yaml:1: there is no set 'cores'"),
    ("a0: &a0 x\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 10}]\n" for i in range(1, 12)),
     "over 1000000 values"),
])
def test_errors_name_the_place_and_the_cause(sonde, text, message):
    (sonde.folder / "bad.yaml").write_text(text)
    assert message in sonde.run("--config", "bad.yaml", "true", status=2).stderr


@pytest.mark.parametrize("options, message", [
    (["-m", 'core/A="1+"'], "--metrics: in core/A: syntax error"),
    (["-m", "l4/A=1"], "there is no set 'l4'"),
    (["-m", "ipx"], "unknown name 'ipx'"),
    (["--config", "cores"], "'cores' is neither"),
    (["--config", "no/such.yaml"], "cannot read no/such.yaml"),
    (["--cpu-model", "zen9"], "there is no CPU model 'zen9'"),
    (["-a", "-C", "0"], "not both"),
])
def test_wrong_options(sonde, options, message):
    assert message in sonde.run(*options, "true", status=2).stderr


def test_raw_values_become_attributes(sonde):
    raw = "core/A=0x4100C2+0x4200C3+0x1004301A0,l3/B=0x0300C0000040FF04,df/C=0x1004038C7,umc/D=0x8000010A"
    plan = Report(sonde.run("--dry-run", "--cpu-model", "zen4", "-a", "-m", raw, "-f", "json").stdout)
    assert [(row["config"], row["user"], row["kernel"]) for row in plan.rows("events")] == [
        ("0xc2", True, False), ("0xc3", False, True), ("0x1000001a0", True, True),
        ("0x300c0000000ff04", None, None), ("0x1000038c7", None, None), ("0x10a", None, None)]


@pytest.mark.parametrize("model", ["zen2", "zen3", "zen4", "zen5"])
def test_a_raw_config_plans_the_encodings_of_the_full_one(sonde, model):
    def encodings(config):
        plan = sonde.run("--dry-run", "--cpu-model", model, "-a", "--config", config, "-f", "json").stdout
        return {(row["pmu"], row["config"]) for row in Report(plan).rows("events") if row["pmu"] != "msr"}
    raw = sonde.run("obfuscate", "--cpu-model", model, "--config", "core,l3,df").stdout
    assert set(json.loads(raw)) == {"pmus", "events", "groups"}
    (sonde.folder / "raw.json").write_text(raw)
    assert encodings("raw.json") >= encodings("core,l3,df") != set()


@pytest.mark.parametrize("place, cpu_s", [("", 0.5), ("CPU0,", None), ("S0-D0-C1,2,", None)])
def test_the_clock_of_whole_cpus_is_not_cpu_time(report, place, cpu_s):
    counts = f"{place}500.00,msec,task-clock,500000000,100.00\n"
    assert report("-m", "cpu_time", counts=counts).row("metrics")["value"] == cpu_s


def test_a_total_is_missing_if_one_of_its_places_is(report):
    made = report("-m", "ipc", counts="CPU0,10,,rc0,9,100.00\nCPU1,90,,rc0,9,100.00\n"
                                      "CPU0,10,,r76,9,100.00\nCPU1,<not supported>,,r76,0,100.00\n")
    assert {row["scope"]: row["value"] for row in made.rows("metrics")} == {"cpu0": 1, "cpu1": None}
    assert made.rows("totals") == []


def test_user_mode_stands_in_only_where_it_can(report):
    made = report("-m", "page_faults,context_switches", counts="7,,page-faults:u\n0,,context-switches:u\n")
    assert [row["value"] for row in made.rows("metrics")] == [7, None]
    assert any("user mode only" in note for note in made.notes)
    assert report("-m", "ipc", counts="7,,cycles:u\n9,,instructions\n").row("metrics")["value"] is None


def test_generic_events_of_two_types_of_core(sonde):
    (sonde.folder / "counts.csv").write_text("40,,cpu_core/instructions/\n10,,cpu_atom/instructions/\n"
                                             "10,,cpu_core/cycles/\n10,,cpu_atom/cycles/\n")
    made = sonde.report("counts.csv", "-m", "ipc")
    assert {row["scope"]: row["value"] for row in made.rows("metrics")} == {"cpu_core": 4, "cpu_atom": 1}
    assert made.row("totals")["value"] == 2.5


def test_a_report_overwrites_none_of_its_inputs(sonde):
    (sonde.folder / "counts.csv").write_text(COUNTS)
    (sonde.folder / "mine.yaml").write_text(YAML)
    sonde.run("collect", "-o", "run", "true")
    for victim, source in [("counts.csv", "counts.csv"), ("mine.yaml", "run"), ("run/run.ses", "run"),
                           ("run/records", "run")]:
        before = (sonde.folder / victim).read_bytes()
        sonde.run("report", "-i", source, "--config", "mine.yaml", "-o", victim, status=2)
        assert (sonde.folder / victim).read_bytes() == before
    sonde.run("report", "-i", "counts.csv", "-o", "out.csv")
    assert "page_faults" in (sonde.folder / "out.csv").read_text()


def test_sondes_own_configs_pass_as_a_users(sonde):
    files = [str(path) for path in (ROOT / "data/cpus").rglob("*.yaml") if path.name != "models.yaml"]
    assert len(files) > 20
    sonde.run("counters", "list", "--config", ",".join(files))


@pytest.mark.parametrize("event", ["tsc:u", "context-switches:u", "task-clock:k"])
def test_a_mode_that_cannot_be_told_is_refused(sonde, event):
    sonde.run("-m", f"os/X={event}", "true", status=125)


def test_a_report_refuses_to_pick_a_process_out_of_the_counts(sonde):
    (sonde.folder / "counts.csv").write_text(COUNTS)
    assert "give --pid when recording" in sonde.run("report", "-i", "counts.csv", "-p", "1", status=2).stderr


def test_in_a_virtual_machine_a_hardware_event_at_zero_may_be_blocked(sonde, report):
    counts = "0,,rc2,100,100.00\n7,,rc4,100,100.00\n0,,page-faults,100,100.00\n"
    metrics = ("-m", "Sum=0x4300C2+0x4300C4,Taken=0x4300C4,page_faults")
    assert not any("hypervisor" in note for note in report(*metrics, "--output", "kept", counts=counts).notes)
    file = next((sonde.folder / "kept").glob("*.ses"))
    file.write_text(json.dumps({**json.loads(file.read_text()), "machine": {"virtual": True}}))
    assert any("stayed at 0 for: Sum. " in note for note in sonde.report("kept", *metrics).notes)
