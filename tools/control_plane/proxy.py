"""A loopback proxy in front of the API server that injects faults."""

from __future__ import annotations

import json
import socket
import struct
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import urllib3

from .server import ControlPlane

_HOP_BY_HOP = ("host", "connection", "transfer-encoding", "content-length")


class Exchange(BaseHTTPRequestHandler):
    """One request. A fault gets it, and calls any of `forward`, `ask_upstream`, `refuse`, `reset` and `hang`."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultProxy

    @property
    def is_write(self) -> bool:
        return self.command != "GET" and "dryRun=All" not in self.path

    def ask_upstream(self) -> Any:
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _HOP_BY_HOP}
        url = self.server.upstream + self.path
        return self.server.pool.request(
            self.command, url, body=self.body or None, headers=headers, preload_content=False, decode_content=False
        )

    def forward(self, cut_after: int | None = None) -> None:
        """Relay the answer as it arrives; with `cut_after`, reset the connection after that many chunks."""
        answer = self.ask_upstream()
        self.send_response(answer.status)
        for name, value in answer.headers.iteritems():
            if name.lower() not in _HOP_BY_HOP:
                self.send_header(name, value)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for count, chunk in enumerate(answer.stream(65536, decode_content=False)):
            if count == cut_after:
                answer.close()
                self.reset()
                return
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def refuse(
        self, code: int, reason: str = "", message: str = "injected", headers: dict[str, str] | None = None
    ) -> None:
        body = json.dumps({"kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": message})
        self.send_response(code)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def lose_answer(self) -> None:
        self.ask_upstream().read()
        self.reset()

    def hang(self) -> None:
        self.server.closing.wait(120)
        self.reset()

    def _serve(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        try:
            self.server.fault_for(self)(self)
        except (OSError, urllib3.exceptions.HTTPError):
            self.close_connection = True

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def log_message(self, *arguments: Any) -> None:
        """Turn off http.server's request log."""


@dataclass
class Fault:
    act: Callable[[Exchange], None]
    when: Callable[[Exchange], bool]
    times: int
    skip: int
    hits: int = 0


class FaultProxy(ThreadingHTTPServer):
    """Speaks plain HTTP, and passes the client's credentials on. Use it in a `with` block."""

    request_queue_size = 64

    def __init__(self, plane: ControlPlane) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.kubeconfig = plane.write_kubeconfig(f"proxy-{self.server_port}", {"token": plane.token}, self.url)
        self.upstream = plane.url
        self.pool = urllib3.PoolManager(ca_certs=str(plane.authority.cert), maxsize=32, retries=False)
        self.closing = threading.Event()
        self.seen: list[tuple[str, str]] = []
        self._faults: list[Fault] = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def inject(
        self, act: Callable[[Exchange], None], when: Callable[[Exchange], bool] = bool, times: int = 1, skip: int = 0
    ) -> Fault:
        """Let `skip` matching requests pass, then hand the next `times` to `act`."""
        self._faults.append(Fault(act, when, times, skip))
        return self._faults[-1]

    def heal(self) -> None:
        self._faults.clear()

    def fault_for(self, exchange: Exchange) -> Callable[[Exchange], None]:
        with self._lock:
            self.seen.append((exchange.command, exchange.path))
            for fault in self._faults:
                if fault.hits < fault.times and fault.when(exchange):
                    fault.skip -= 1
                    if fault.skip < 0:
                        fault.hits += 1
                        return fault.act
        return Exchange.forward

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Ignore errors of the connection, because many tests make a client disconnect on purpose."""

    def server_close(self) -> None:
        self.closing.set()
        self.shutdown()
        super().server_close()
