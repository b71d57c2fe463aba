"""A running `sonde serve`, and a client of its API."""

import http.client
import json
import signal
from contextlib import contextmanager
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from harness import SANITIZER_REPORT, TIMEOUT_S, Report, wait_until


class Server:
    def __init__(self, sonde, data, *options, tls=None, **process_options):
        self.data = data
        self.process = sonde.start("serve", "--listen", "127.0.0.1:0", "--min-free", "1M", "--data", data,
                                   *options, **process_options)
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.stderr.read()
        parts = urlsplit(self.url)
        self.port = parts.port
        self.token = parse_qs(parts.query).get("token", [None])[0]
        self._tls = tls

    def connect(self):
        if self._tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=TIMEOUT_S, context=self._tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_S)

    def send(self, method, path, body=None, **headers):
        """The status and the content. A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}", **headers}
        connection = self.connect()
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body,
                               {name.replace("_", "-"): text for name, text in headers.items() if text})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def fetch(self, method, path, body=None, status=200, **query):
        got, content = self.send(method, f"/api/{quote(path)}?{urlencode(query)}", body)
        assert got == status, content
        return content

    def call(self, *arguments, **options):
        return json.loads(self.fetch(*arguments, **options))

    def refusal(self, status, *arguments, **query):
        return self.call(*arguments, status=status, **query)["error"]

    def create(self, analysis="hotspot", **order):
        return self.call("POST", "tasks", {"analysis": analysis, **order}, 201)["id"]

    def task(self, task_id):
        return self.call("GET", f"tasks/{task_id}")

    def tasks(self):
        return {task["id"]: task for task in self.call("GET", "tasks")["tasks"]}

    def ended(self, task_id):
        wait_until(lambda: self.task(task_id)["state"] not in ("scheduled", "running"))
        return self.task(task_id)

    def report(self, task_id, **query):
        return Report(self.fetch("GET", f"tasks/{task_id}/report", **query))

    def end(self, how=signal.SIGTERM):
        """What it wrote to standard error."""
        self.process.send_signal(how)
        errors = self.process.communicate(timeout=TIMEOUT_S)[1]
        assert not SANITIZER_REPORT.search(errors), errors
        assert self.process.returncode == (-how if how == signal.SIGKILL else 0), errors
        return errors


@contextmanager
def serving(*arguments, **options):
    server = Server(*arguments, **options)
    try:
        yield server
    finally:
        if server.process.returncode is None:
            for task in server.tasks().values():
                if task["state"] == "running":
                    server.send("POST", f"/api/tasks/{quote(task['id'])}/cancel")
            server.end()
