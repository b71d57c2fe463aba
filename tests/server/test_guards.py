"""Each guard, on a server of the test's own."""

import os
import shutil
import ssl
import stat
import subprocess
import time
from configparser import ConfigParser

import pytest

from harness import NOBODY, ROOT, Sonde, new_folder
from serving import serving

ORDER = {"analysis": "hotspot", "command": ["true"]}


@pytest.fixture(scope="module")
def server(sonde_binary, public_folder):
    sonde = Sonde(sonde_binary, new_folder(public_folder, 0o755))
    with serving(sonde, sonde.folder / "data", "--max-size", "1M") as running:
        running.ended(running.create(name="own", command=["true"]))
        sonde.run("hotspot", "--output", "outside", "--", "true")
        yield running


def test_every_request_needs_the_token(server):
    wrong = server.token[:-1] + ("0" if server.token[-1] != "0" else "1")
    assert len(server.token) == 48
    for header in (None, "Bearer ", f"Bearer {wrong}", f"Bearer {server.token[:-1]}",
                   f"Basic {server.token}"):
        for method, path in (("GET", "/"), ("GET", "/api/tasks"), ("DELETE", "/api/tasks/-/own"),
                             ("GET", "/x")):
            status, content = server.send(method, path, Authorization=header, Cookie=f"token={server.token}")
            assert status == 401 and server.token.encode() not in content
        assert server.send("POST", "/api/tasks", ORDER, Authorization=header)[0] == 401
    assert server.send("GET", f"/api/tasks?token={server.token}", Authorization=None)[0] == 200
    assert server.send("GET", f"/?token={server.token}", Authorization=None)[0] == 200
    assert list(server.tasks()) == ["-/own"]


def test_other_sites_are_refused(server):
    own = f"127.0.0.1:{server.port}"
    for host in ("site.example", f"site.example:{server.port}", "localhost.example", "localhost:80@x"):
        assert server.send("GET", "/api/tasks", Host=host)[0] == 403
    for origin in ("http://site.example", "null", f"http://127.0.0.1:{server.port + 1}", f"https://{own}"):
        assert server.send("POST", "/api/tasks", ORDER, Origin=origin)[0] == 403
    assert server.send("GET", "/api/tasks", Origin=f"http://{own}")[0] == 200
    assert server.send("GET", "/api/tasks", Host="localhost:9", Origin="http://localhost:9")[0] == 200
    assert list(server.tasks()) == ["-/own"]


def test_no_request_leaves_the_data_folder(server):
    outside = server.data.parent / "outside"
    (server.data / "link").symlink_to(outside)
    (server.data / "up").symlink_to(outside.parent)
    shutil.copytree(outside, server.data / "half")
    (server.data / "half/records").unlink()
    (server.data / "half/records").symlink_to(outside / "records")
    for task in ("../outside", "%2e%2e/outside", "-/..", "-/..%2foutside", "-/link", "up/outside",
                 "/" + str(outside)):
        assert server.send("GET", f"/api/tasks/{task}/report")[0] == 404
        assert server.send("DELETE", f"/api/tasks/{task}")[0] == 404
        assert server.send("GET", f"/api/diff?before=-/own&after={task}")[0] == 404
    assert "symbolic link" in server.refusal(409, "GET", "tasks/-/half/report")
    sonde = Sonde(server.process.args[0], server.data)
    sonde.run("hotspot", "--nodes", ".", "--output", "parts", "--", "true")
    (server.data / "parts/node-./records").unlink()
    (server.data / "parts/node-./records").symlink_to(outside / "records")
    for path in ("report", "report?node=.", "report?part=.", "package", "package?node=."):
        assert server.send("GET", f"/api/tasks/-/parts/{path}")[0] == 409
    assert server.send("DELETE", "/api/tasks/parts/node-.")[0] == 404
    assert "no result" in server.refusal(404, "GET", "tasks/-/own/report", node="../../outside")
    for option in ("src-dir", "input", "output-file", "config"):
        assert "no option" in server.refusal(400, "GET", "tasks/-/own/report", **{option: outside})
    for names in ({"name": "../x"}, {"project": ".."}, {"project": "up"}, {"name": "-o"}, {"name": "a\nb"},
                  {"project": "own"}):
        server.refusal(400, "POST", "tasks", {**ORDER, **names})
        server.refusal(400, "PATCH", "tasks/-/own", names)
    server.call("DELETE", "tasks/-/half")
    server.call("DELETE", "tasks/-/parts")
    assert sorted(os.listdir(outside)) == ["outside.ses", "records"]
    assert list(server.tasks()) == ["-/own"]


def test_no_option_of_a_report_names_a_file(server):
    for analysis in server.call("GET", "analyses")["analyses"]:
        placeholders = {option.get("placeholder") for option in analysis["report_options"]}
        assert not placeholders & {"DIR", "FILE", "PATH"}


def test_a_node_s_name_is_no_option(server):
    for name in ("--help", "--speaks"):
        for path in ("doctor", "processes"):
            assert "is no node" in server.refusal(400, "GET", path, node=name)


def test_oversized_requests_are_refused_unread(server):
    assert server.send("POST", "/api/tasks", Content_Length=str(1 << 20))[0] == 413
    assert server.send("POST", "/api/import", Content_Length=str((1 << 20) + 1))[0] == 413
    assert server.send("POST", "/api/import", Transfer_Encoding="chunked")[0] == 411
    assert server.send("GET", "/api/tasks", Padding="x" * 20_000)[0] == 431


def test_any_other_address_needs_tls(sonde, data, folder):
    assert "--tls-cert" in sonde.run("serve", "--listen", "0.0.0.0:0", "--data", data, status=2).stderr
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-nodes",
                    "-subj", "/CN=sonde", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key,
                    "-out", certificate], check=True, capture_output=True)
    options = ("--tls-cert", certificate, "--tls-key", key, "--host", "name.example")
    with serving(sonde, data, *options, tls=ssl.create_default_context(cafile=certificate)) as server:
        assert server.url.startswith("https://127.0.0.1:")
        assert server.send("GET", "/api/tasks", Host="name.example", Origin="https://name.example")[0] == 200
    swapped = sonde.run("serve", "--listen", "127.0.0.1:0", "--data", data, "--tls-cert", key, "--tls-key",
                        key,
                        status=125)
    assert "PEM" in swapped.stderr


def test_the_service_keeps_its_token_from_the_journal(sonde, data, folder):
    unit = ConfigParser(interpolation=None)
    unit.read(ROOT / "packaging/sonde.service")
    words = unit["Service"]["ExecStart"].replace("%S", str(folder)).replace("%t/sonde", str(folder)).split()
    token_file = folder / "token"
    token_file.symlink_to(folder / "elsewhere")
    with serving(sonde, data, *words[2:]) as server:
        token = server.token = token_file.read_text().strip()
        assert stat.S_IMODE(token_file.lstat().st_mode) == 0o600 and not (folder / "elsewhere").exists()
        assert server.tasks() == {}
        assert token not in server.url + server.end()


def test_what_others_can_write_is_not_obeyed(sonde, data, folder, as_root):
    assert "other users can write" in sonde.run("serve", "--data", folder, status=125).stderr
    with serving(sonde, data) as server:
        task = server.create(command=["true"], project="p", start_at=time.time() + 3600)
        os.chown(data / task / ".task.json", NOBODY, NOBODY)
        assert (server.task(task)["state"], server.task(task)["order"]) == ("failed", None)
        (data / "p").chmod(0o777)
        assert server.tasks() == {}
