"""BMCs on the loopback interface: one that speaks IPMI 2.0 over UDP, and a Redfish service."""

import base64
import hmac
import json
import os
import socket
import socketserver
import ssl
import struct
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

USER, PASSWORD = "watcher", 'pa$s "w\\ö:rd#7'
CELSIUS, VOLTS, WATTS = 1, 4, 6


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    server.port = server.server_address[1]
    try:
        yield server
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


@contextmanager
def silent_port(kind):
    """A port that takes what is sent to it and never answers."""
    with socket.socket(socket.AF_INET, kind) as listener:
        listener.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            listener.listen()
        yield listener.getsockname()[1]


def sensor_record(number, name, unit, factor=1, entity=(7, 1)):
    """A full sensor record (IPMI 2.0, table 43-1), whose readings are multiplied by `factor`."""
    kind = {CELSIUS: 1, VOLTS: 2, WATTS: 8}[unit]
    body = bytes([0x20, 0, number, *entity, 0x7f, 0x68, kind, 1, *[0] * 6, 0, unit, 0, 0, factor, *[0] * 22,
                  0xc0 | len(name)]) + name.encode()
    return struct.pack("<HBBB", number, 0x51, 1, len(body)) + body


def in_band_records():
    """For QEMU's BMC, which has a sensor only if it also has a compact record (table 43-2)."""
    compact = [struct.pack("<HBBB", 10 + number, 0x51, 2, 27) +
               bytes([0x20, 0, number, 7, 1, 0x7f, 0x68, 1, 1, *[0] * 17, 0xc0]) for number in (1, 2)]
    return b"".join([sensor_record(1, "Inlet Temp", CELSIUS), sensor_record(2, "Power", WATTS, 4), *compact])


def checksummed(data):
    return data + bytes([-sum(data) & 0xff])


class IpmiBmc(socketserver.UDPServer):
    """`sensors` has a record and a raw reading, or None, for each sensor from number 1 on.

    It serves one session at a time, with cipher suite 3 (IPMI 2.0, sections 13.17 to 13.32).
    """

    RMCP = b"\x06\x00\xff\x07"
    SESSION = b"\x01\x02\x03\x04"

    def __init__(self, sensors, dcmi_watts=None):
        super().__init__(("127.0.0.1", 0), None)
        self.sensors, self.dcmi_watts = sensors, dcmi_watts
        self.logins = self.sessions = self.sequence = 0

    def finish_request(self, request, client_address):
        packet, channel = request
        if packet[4] == 0:
            answer = self.answer(packet[14:])
            channel.sendto(self.RMCP + bytes(9) + bytes([len(answer)]) + answer, client_address)
            return
        kind, payload = packet[5], packet[16:16 + int.from_bytes(packet[14:16], "little")]
        if kind == 0xc0:
            reply = self.sealed(self.answer(self.unsealed(payload)))
        else:
            answer = self.handshake(kind, payload) if kind else self.answer(payload)
            reply = bytes([6, kind and kind + 1]) + bytes(8) + struct.pack("<H", len(answer or b"")) + answer
        if len(reply) > 12:
            channel.sendto(self.RMCP + reply, client_address)

    def handshake(self, kind, payload):
        def sign(key, *parts):
            return hmac.digest(key, b"".join(parts), "sha1")

        secret, start = PASSWORD.encode(), payload[:1] + bytes(3)
        if kind == 0x10:
            self.console = payload[4:8]
            return payload[:1] + b"\x00\x04\x00" + self.console + self.SESSION + payload[8:32]
        if kind == 0x12:
            self.logins += 1
            self.theirs, self.ours, self.who = payload[8:24], os.urandom(16), payload[24:25] + payload[27:]
            if payload[28:] != USER.encode():
                return payload[:1] + b"\x0d\x00\x00" + self.console
            return start + self.console + self.ours + bytes(16) + sign(
                secret, self.console, self.SESSION, self.theirs, self.ours, bytes(16), self.who)
        if payload[1] or payload[8:] != sign(secret, self.ours, self.console, self.who):
            return b""
        self.sessions += 1
        key = sign(secret, self.theirs, self.ours, self.who)
        self.signing_key, self.cipher_key = sign(key, b"\x01" * 20), sign(key, b"\x02" * 20)[:16]
        return start + self.console + sign(key, self.theirs, self.SESSION, bytes(16))[:12]

    def unsealed(self, payload):
        cipher = Cipher(algorithms.AES(self.cipher_key), modes.CBC(payload[:16])).decryptor()
        plain = cipher.update(payload[16:])
        return plain[:-1 - plain[-1]]

    def sealed(self, message):
        padding, start = -(len(message) + 1) % 16, os.urandom(16)
        cipher = Cipher(algorithms.AES(self.cipher_key), modes.CBC(start)).encryptor()
        payload = start + cipher.update(message + bytes([*range(1, padding + 1), padding]))
        self.sequence += 1
        packet = b"\x06\xc0" + self.console + struct.pack("<IH", self.sequence, len(payload)) + payload
        padding = -(len(packet) + 2) % 4
        packet += b"\xff" * padding + bytes([padding, 7])
        return packet + hmac.digest(self.signing_key, packet, "sha1")[:12]

    def answer(self, message):
        function, command = message[1] >> 2, message[5]
        data = self.execute(function, command, message[6:-1])
        result = b"\xc1" if data is None else b"\0" + data
        return (checksummed(bytes([message[3], (function + 1) << 2])) +
                checksummed(bytes([message[0], message[4], command]) + result))

    def execute(self, function, command, data):
        if (function, command) == (0x0a, 0x23):
            number = max(data[2], 1)
            following = number + 1 if number < len(self.sensors) else 0xffff
            return struct.pack("<H", following) + self.sensors[number - 1][0][data[4]:data[4] + data[5]]
        if (function, command) == (0x04, 0x2d):
            raw = self.sensors[data[0] - 1][1]
            return bytes([0, 0xe0, 0] if raw is None else [raw, 0xc0, 0])
        if (function, command) == (0x2c, 0x02) and self.dcmi_watts is not None:
            return struct.pack("<BHHHHIIB", 0xdc, self.dcmi_watts, 1, 999, 2, 0, 1000, 0x40)
        return {
            (0x06, 0x01): bytes([0x20, 1, 1, 0, 2, 0x03, 0, 0, 0, 0, 0]),  # its identity
            (0x06, 0x38): bytes([1, 0x80, 0x04, 0x02, 0, 0, 0, 0]),  # it speaks IPMI 2.0
            (0x06, 0x3b): data[:1],  # the session's privilege
            (0x06, 0x3c): b"",  # the session ends
            (0x06, 0x54): bytes([1, 0xc0, 3, 0x01, 0x41, 0x81]),  # its cipher suites
            (0x0a, 0x20): struct.pack("<BHHIIB", 0x51, len(self.sensors), 0, 0, 0, 0x02),  # its records
            (0x0a, 0x22): b"\x01\x00",  # a reservation of them
        }.get((function, command))


def make_certificate(folder):
    """A file with a key and its self-signed certificate, for 127.0.0.1."""
    file = folder / "bmc.pem"
    command = ("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - "
               "-subj /CN=bmc -addext subjectAltName=IP:127.0.0.1")
    file.write_bytes(subprocess.run(command.split(), check=True, capture_output=True).stdout)
    return file


class RedfishHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, credentials = self.path.rstrip("/"), self.headers["Authorization"]
        self.server.requests.append(path)
        page = self.server.pages.get(path)
        expected = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if credentials != expected and path != "/redfish/v1":
            self.server.refusals += 1
            page = 401
        self.send_response({int: page, str: 302, type(None): 404}.get(type(page), 200))
        if isinstance(page, str):
            self.send_header("Location", page)
        body = page if isinstance(page, bytes) else json.dumps(page).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class RedfishBmc(ThreadingHTTPServer):
    """`pages` has for each path a document, its bytes, a status, or a URL to redirect to."""

    def __init__(self, pages, certificate):
        super().__init__(("127.0.0.1", 0), RedfishHandler)
        self.pages, self.requests, self.refusals = pages, [], 0
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate)
        self.socket = context.wrap_socket(self.socket, server_side=True)
