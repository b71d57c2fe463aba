"""`sonde turbostat --bmc`, through the real ipmitool and curl."""

import base64
import json
import os
import pty
import select
import socket
import termios
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import TIMEOUT_S
from simulated_bmc import (CELSIUS, PASSWORD, USER, VOLTS, WATTS, IpmiBmc, RedfishBmc, make_certificate,
                           sensor_record, serving, silent_port)

BRIEFLY = ("--duration", "10ms")
# Named as on a TaiShan 200.
SENSORS = [(sensor_record(number, *kind), raw) for number, (*kind, raw) in enumerate([
    ("Inlet Temp", CELSIUS, 1, 23), ("Outlet Temp", CELSIUS, 1, 41), ("CPU1 Core Rem", CELSIUS, 1, 58),
    ("CPU1 MEM Temp", CELSIUS, 1, 77), ("CPU2 Core Rem", CELSIUS, 1, None), ("SYS 12V", VOLTS, 1, 12),
    ("Power", WATTS, 6, 60), ("CPU Power", WATTS, 2, 90), ("MEM Power", WATTS, 1, 35),
    ("PS1 POut", WATTS, 1, 170), ("PS1 POut", WATTS, 1, 160),
], 1)]


def link(path):
    return {"@odata.id": f"/redfish/v1/{path}"}


def one_chassis(**pages):
    return {
        "/redfish/v1": {"Chassis": link("Chassis")},
        "/redfish/v1/Chassis": {"Members": [link("Chassis/1")]},
        "/redfish/v1/Chassis/1": {name: link(f"Chassis/1/{name}") for name in pages},
        **{f"/redfish/v1/Chassis/1/{name}": page for name, page in pages.items()},
    }


SIMPLE = one_chassis(Power={"PowerControl": [{"Name": "System Power Control 1", "PowerConsumedWatts": 312}]})


@pytest.fixture(scope="module")
def certificate(public_folder):
    return make_certificate(public_folder)


@pytest.fixture
def ask(sonde):
    def record(address, *options, password=PASSWORD, time=BRIEFLY, env={}):
        return sonde.record("turbostat", "--bmc-address", address, "--bmc-user", USER, *options, *time,
                            env={"SONDE_BMC_PASSWORD": password, **env})
    return record


@pytest.fixture
def ask_redfish(ask, certificate):
    def record(pages, **options):
        with serving(RedfishBmc(pages, certificate)) as bmc:
            return ask(f"https://127.0.0.1:{bmc.port}", "--bmc-ca", certificate, **options), bmc
    return record


def readings(report, source):
    return {row["sensor"]: row["value"] for row in report.rows("sensors", source=source)}


def bmc_notes(report):
    return " ".join(note for note in report.notes if "BMC" in note)


def test_ipmi_gives_sensors_and_dcmi_power(ask):
    with serving(IpmiBmc(SENSORS, dcmi_watts=372)) as bmc:
        report = ask(f"127.0.0.1:{bmc.port}")
    assert readings(report, "IPMI") == {
        "Inlet Temp": 23, "Outlet Temp": 41, "CPU1 Core Rem": 58, "CPU1 MEM Temp": 77, "Power": 360,
        "CPU Power": 180, "MEM Power": 35, "PS1 POut": 170, "PS1 POut (2)": 160}
    assert report.row("sensors", sensor="CPU1 Core Rem")["socket"] == report.rows("sockets")[0]["socket"]
    assert report.row("sensors", sensor="CPU1 MEM Temp")["quantity"] == "other_temperature"
    assert report.row("sensors", source="DCMI")["value"] == 372
    assert (report.facts["inlet_celsius"], report.facts["outlet_celsius"]) == (23, 41)
    assert bmc_notes(report) == ""


def test_a_user_reads_a_bmc_that_lacks_dcmi_with_the_password_in_a_file(sonde, folder):
    (folder / "password").write_bytes(b"\xef\xbb\xbf" + PASSWORD.encode() + b"\r\n")
    dells = [(sensor_record(1, "Temp", CELSIUS, entity=(3, 1)), 47),
             (sensor_record(2, "Pwr Consumption", WATTS, 14), 20)]
    with serving(IpmiBmc(dells)) as bmc:
        report = sonde.as_ordinary_user().record(
            "turbostat", "--bmc-address", f"127.0.0.1:{bmc.port}", "--bmc-user", USER, "--bmc-password-file",
            "password", *BRIEFLY)
    assert readings(report, "IPMI") == {"CPU1 Temp": 47, "Pwr Consumption": 280}
    assert report.row("sensors", sensor="Pwr Consumption")["quantity"] == "server_power"
    assert readings(report, "DCMI") == {}


def test_redfish_in_both_schemas(ask_redfish, corpus):
    root = corpus / "redfish/public-rackmount1"
    pages = {f"/redfish/v1/{file.parent.relative_to(root)}".removesuffix("/."): file.read_bytes()
             for file in root.rglob("index.json")}
    pages["/redfish/v1/Systems/437XR1138R2"] = {"Processors": link("Systems/437XR1138R2/Processors")}
    report, _ = ask_redfish(pages)
    assert readings(report, "Redfish") == {
        "Total Power": 374, "Intake": 24.8, "Exhaust": 40.5, "Ambient": 22.5,
        "CPU1 Power": 12.87, "CPU1 Temp": 44}
    assert readings(report, "Redfish (older schema)") == {
        "System Input Power": 344, "CPU1 Temp": 41, "Chassis Intake Temp": 25}
    assert (report.facts["inlet_celsius"], report.facts["outlet_celsius"]) == (24.8, 40.5)
    assert bmc_notes(report) == ""


def test_redfish_of_a_dell(ask_redfish, corpus):
    path = "/redfish/v1/Chassis/System.Embedded.1"
    pages = {f"{path}{end}": (corpus / f"redfish/dell/dell_{name}.json").read_bytes()
             for name, end in (("chassis", ""), ("power", "/Power"), ("thermal", "/Thermal"))}
    report, _ = ask_redfish({**SIMPLE, "/redfish/v1/Chassis": {"Members": [{"@odata.id": path}]}, **pages})
    assert report.row("sensors", sensor="System Power Control", quantity="server_power")["value"] == 429
    assert report.row("sensors", sensor="CPU1 Temp", quantity="socket_temperature")["value"] == 40


def test_redfish_null_is_missing_and_a_bad_page_costs_only_itself(ask_redfish):
    own = {"Huawei": {"PowerMetricsExtended": {"CurrentCPUPowerWatts": 140, "CurrentMemoryPowerWatts": "22"}}}
    report, _ = ask_redfish(one_chassis(
        Power={"PowerControl": [{"PowerConsumedWatts": None, "Oem": own}],
               "PowerSupplies": [{"Name": "PS2", "PowerInputWatts": 0, "Status": {"State": "Absent"}}]},
        Thermal=b"<html>busy</html>", EnvironmentMetrics={"PowerWatts": {"Reading": None}}))
    assert readings(report, "Redfish (older schema)") == {"CPU Power": 140, "Memory Power": 22}
    assert readings(report, "Redfish") == {}
    assert "not JSON" in bmc_notes(report)


def test_a_wrong_password_is_tried_once(ask, ask_redfish):
    with serving(IpmiBmc(SENSORS)) as ipmi, ThreadPoolExecutor() as pool:
        over_ipmi = pool.submit(ask, f"127.0.0.1:{ipmi.port}", password="wrong", time=("-d", "1.7"))
        report, redfish = ask_redfish(SIMPLE, password="wrong", time=("-d", "1.7"))
        assert "the password" in bmc_notes(over_ipmi.result()) and "the password" in bmc_notes(report)
    assert (ipmi.logins, ipmi.sessions, redfish.refusals) == (1, 0, 1)


def test_an_unknown_certificate_gets_no_password(ask, certificate, folder):
    (folder / ".curlrc").write_text("insecure\n")
    with serving(RedfishBmc(SIMPLE, certificate)) as bmc:
        address = f"https://127.0.0.1:{bmc.port}/redfish/v1/"
        report = ask(address, env={"CURL_HOME": str(folder)})
        assert bmc.requests == [] and "--bmc-ca" in bmc_notes(report)
        report = ask(address, "--bmc-insecure")
    assert readings(report, "Redfish (older schema)") == {"System Power Control 1": 312}
    assert "not checked" in bmc_notes(report)


def test_nothing_goes_to_another_origin(ask_redfish, certificate):
    with socket.create_server(("127.0.0.1", 0)) as other:
        place = f"127.0.0.1:{other.getsockname()[1]}"
        pages = one_chassis(Thermal=f"https://{place}/redfish/v1/",
                            EnvironmentMetrics={"PowerWatts": {"Reading": 99}})
        paths = [f"https://{place}/redfish/v1/", f"//{place}/redfish/", f"@{place}/redfish/",
                 f'/redfish/v1/"\nurl = "https://{place}/']
        pages["/redfish/v1/Chassis"]["Members"] += [{"@odata.id": path} for path in paths]
        report, _ = ask_redfish(pages, env={"https_proxy": f"http://{place}", "no_proxy": "", "NO_PROXY": ""})
        assert select.select([other], [], [], 0)[0] == []
    assert readings(report, "Redfish") == {"Total Power": 99}


def test_a_silent_bmc_costs_only_its_own_rows(ask):
    time = ("-d", "0.6", "-i", "0.2")
    with silent_port(socket.SOCK_DGRAM) as udp, silent_port(socket.SOCK_STREAM) as tcp:
        addresses = [f"127.0.0.1:{udp}", f"https://127.0.0.1:{tcp}"]
        with ThreadPoolExecutor() as pool:
            reports = list(pool.map(lambda address: ask(address, time=time), addresses))
    for report in reports:
        assert "Readings of the BMC are missing" in bmc_notes(report)
        assert report.facts["inlet_celsius"] is None and report.facts["busy_share"] is not None
        assert (report.facts["elapsed_s"], len(report.json["intervals"])) == (0.6, 3)


def test_a_bmc_that_hangs_after_an_answer_says_so(ask_redfish):
    released = threading.Event()

    class AnsweredOnce(dict):
        answers = 0

        def get(self, path, *rest):
            self.answers += path.endswith("/Power")
            if self.answers > 1:
                released.wait(TIMEOUT_S)
            return super().get(path, *rest)

    try:
        report, _ = ask_redfish(AnsweredOnce(SIMPLE), time=("-d", "4"))
    finally:
        released.set()
    assert report.facts["server_watts"] == 312 and report.facts["server_joules"] is None
    assert "only a part of the time" in bmc_notes(report)


@pytest.mark.parametrize("scheme, tool", [("", "ipmitool"), ("https://", "curl")])
def test_the_password_shows_nowhere(ask, sonde, folder, certificate, scheme, tool):
    spy = folder / tool
    spy.write_text(f'#!/bin/sh\n{{ echo "$@"; env; }} >>{folder}/seen\nexec /usr/bin/{tool} "$@"\n')
    spy.chmod(0o755)
    with serving(RedfishBmc(SIMPLE, certificate) if scheme else IpmiBmc(SENSORS)) as bmc:
        report = ask(f"{scheme}127.0.0.1:{bmc.port}", "--bmc-ca", certificate, "--log-level", "0",
                     time=("sh", "-c", "env; cat /proc/$PPID/environ /proc/$PPID/cmdline"),
                     env={"PATH": f"{folder}:{os.environ['PATH']}"})
    assert report.rows("sensors", quantity="server_power")
    assert f"PATH={folder}" in report.process.stdout and "127.0.0.1" in report.process.stdout
    stored = b"".join(file.read_bytes() for file in report.recording.iterdir()).decode(errors="replace")
    shown = report.process.stdout + report.process.stderr + json.dumps(report.json, ensure_ascii=False)
    for text in (stored, shown, (folder / "seen").read_text()):
        assert "rd#7" not in text and base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode() not in text


def test_no_task_hands_the_password_to_its_workload(sonde):
    process = sonde.run("hotspot", "--no-report", "env", env={"SONDE_BMC_PASSWORD": "s3cret", "KEPT": "1"})
    assert "KEPT=1" in process.stdout and "SONDE_BMC" not in process.stdout


def test_at_a_terminal_it_asks_and_does_not_show_the_password(sonde, folder):
    ours, theirs = pty.openpty()
    shown = b""

    def answer(question, text):
        nonlocal shown
        while question not in shown:
            assert select.select([ours], [], [], TIMEOUT_S)[0]
            shown += os.read(ours, 4096)
        os.write(ours, text.encode() + b"\n")

    with serving(IpmiBmc(SENSORS)) as bmc, sonde.start(
            "turbostat", "--bmc", *BRIEFLY, "-l", "2", stdin=theirs, stderr=theirs) as process:
        answer(b"BMC address", f"127.0.0.1:{bmc.port}")
        answer(b"BMC user", USER)
        answer(b"BMC password", PASSWORD)
        text, _ = process.communicate(timeout=TIMEOUT_S)
    shown += os.read(ours, 4096)
    assert "Inlet: 23.0 °C" in text and USER.encode() in shown and b"rd#7" not in shown
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("words, hint", [
    ("--bmc-address https://root:s3cret@{place}", "--bmc-password-file"),
    ("--bmc-address {place} --bmc https://root:s3cret@{place}", "takes no value"),
    ("--bmc-address {place} --bmc-user root:s3cret", "--bmc-password-file"),
    ("--bmc-address {place} --bmc-user root --bmc-password s3cret", "password itself"),
    ("--bmc-address https://{place}/?password=s3cret", "HOST[:PORT]"),
    ("--bmc-address http://{place}", "in the clear"),
    ("--bmc-address 127.0.0.1:{beyond}", "HOST[:PORT]"),
    ("--bmc-address {place}", "--bmc-user"),
    ("--bmc-address [::ffff:127.0.0.1]:{port} --bmc-user root", "SONDE_BMC_PASSWORD"),
])
def test_a_wrong_login_is_refused_without_being_repeated(sonde, folder, words, hint):
    with silent_port(socket.SOCK_STREAM if "http" in words else socket.SOCK_DGRAM) as port:
        words = words.format(place=f"127.0.0.1:{port}", port=port, beyond=port + 2**16)
        process = sonde.run("turbostat", *BRIEFLY, *words.split(), status=2)
    assert hint in process.stderr and "s3cret" not in process.stderr
    assert list(folder.iterdir()) == []


def test_a_missing_tool_is_named(ask, folder):
    with silent_port(socket.SOCK_DGRAM) as port:
        report = ask(f"127.0.0.1:{port}", env={"PATH": str(folder)})
    assert "needs the program ipmitool" in bmc_notes(report)
