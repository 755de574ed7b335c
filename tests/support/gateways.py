"""What can stand between a client and the API server: gateways, proxies and an OIDC issuer, all on loopback."""

import base64
import ipaddress
import json
import secrets
import select
import socket
import socketserver
import ssl
import struct
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import parse_qsl

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tools.control_plane.proxy import FaultProxy

ALWAYS = 10**6


@dataclass
class Certificate:
    cert: Path
    key: Path
    subject: x509.Name
    private_key: ec.EllipticCurvePrivateKey


def certificate(folder, name, issuer=None, is_authority=False, host="localhost", days=1):
    """Write a certificate for `host` and 127.0.0.1. With no issuer it signs itself."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now = datetime.now(timezone.utc)
    names = [x509.DNSName(host), x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]
    signed = (
        x509.CertificateBuilder(issuer.subject if issuer else subject, subject, key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=2))
        .not_valid_after(now + timedelta(days=days))
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(issuer.private_key if issuer else key, hashes.SHA256())
    )
    written = Certificate(folder / f"{name}.crt", folder / f"{name}.key", subject, key)
    pem = serialization.Encoding.PEM
    written.cert.write_bytes(signed.public_bytes(pem))
    written.key.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return written


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


def _server_context(pair):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pair.cert, pair.key)
    return context


class Gateway(FaultProxy):
    """Ends TLS with its own certificate. It hands each request to `act`, or else passes it on to the API server."""

    def __init__(self, plane, pair, act=None):
        self._context = _server_context(pair)
        super().__init__(plane)
        self.url = f"https://127.0.0.1:{self.server_port}"
        if act:
            self.inject(act, times=ALWAYS)

    def get_request(self):
        connection, address = super().get_request()
        return self._context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False), address


def answer_json(exchange, code, content):
    body = json.dumps(content).encode()
    exchange.send_response(code)
    exchange.send_header("Content-Type", "application/json")
    exchange.send_header("Content-Length", str(len(body)))
    exchange.end_headers()
    exchange.wfile.write(body)


class Issuer(Gateway):
    """An OIDC issuer that accepts each refresh token once. `tokens` is what it answers with, beside the next one."""

    def __init__(self, plane, pair, id_token, secret_in_form=False):
        self.refresh_token = secrets.token_hex(16)
        self.tokens = {"id_token": id_token}
        self.refreshes = 0
        self._secret_in_form = secret_in_form
        super().__init__(plane, pair, self._answer)

    def _answer(self, exchange):
        if exchange.path == "/.well-known/openid-configuration":
            return answer_json(exchange, 200, {"issuer": self.url, "token_endpoint": f"{self.url}/token"})
        form = dict(parse_qsl(exchange.body.decode()))
        is_in_form = (form.get("client_id"), form.get("client_secret")) == ("client", "s/cret")
        is_in_header = exchange.headers["Authorization"] == basic("client:s%2Fcret")
        if not (is_in_form if self._secret_in_form else is_in_header):
            return answer_json(exchange, 401, {"error": "invalid_client"})
        if (form.get("grant_type"), form.get("refresh_token")) != ("refresh_token", self.refresh_token):
            return answer_json(exchange, 400, {"error": "invalid_grant"})
        self.refresh_token = secrets.token_hex(16)
        self.refreshes += 1
        return answer_json(exchange, 200, {"access_token": "a", "refresh_token": self.refresh_token, **self.tokens})


class Tunnel(socketserver.ThreadingTCPServer):
    """A proxy for `http`, `https` or `socks5`. Whatever host it is asked for, it connects to the API server."""

    daemon_threads = True

    def __init__(self, plane, scheme, pair=None, login=None):
        super().__init__(("127.0.0.1", 0), _Socks if scheme == "socks5" else _Connect)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{scheme}://{self.address}"
        self.upstream = ("127.0.0.1", plane.port)
        self.login = login
        self._context = _server_context(pair) if pair else None
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def get_request(self):
        connection, address = super().get_request()
        if self._context:
            connection = self._context.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        return connection, address

    def handle_error(self, request, client_address):
        """A client that does not trust the proxy hangs up, which is what some tests expect."""

    def server_close(self):
        self.shutdown()
        super().server_close()


class _Relay(socketserver.StreamRequestHandler):
    def relay(self):
        with socket.create_connection(self.server.upstream) as upstream:
            other = {self.connection: upstream, upstream: self.connection}
            while ready := select.select(list(other), [], [], 30)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                other[ready[0]].sendall(data)


class _Connect(_Relay):
    def handle(self):
        head = b"".join(iter(lambda: self.rfile.readline().rstrip(b"\r\n"), b"")).decode()
        if self.server.login and basic(self.server.login) not in head:
            self.wfile.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.relay()


class _Socks(_Relay):
    """RFC 1928 and 1929. It takes only names, so a client that looks the server's name up itself is refused."""

    def handle(self):
        self.rfile.read(1)
        self._counted()
        self.wfile.write(b"\x05\x02" if self.server.login else b"\x05\x00")
        if self.server.login:
            self.rfile.read(1)
            is_known = b":".join([self._counted(), self._counted()]).decode() == self.server.login
            self.wfile.write(b"\x01\x00" if is_known else b"\x01\x01")
            if not is_known:
                return
        if self.rfile.read(4)[3] != 3:
            return
        self._counted()
        self.rfile.read(2)
        self.wfile.write(b"\x05\x00\x00\x01" + struct.pack("!IH", 0, 0))
        self.relay()

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0])
