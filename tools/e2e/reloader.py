"""Stands in for the VictoriaMetrics operator's config-reloader, which no distribution packages. It runs in pods.

It honours the flags that the stack gives, and exits on any other. It polls where the real one watches.
"""

from __future__ import annotations

import argparse
import base64
import gzip
import json
import os
import re
import signal
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import zip_longest
from pathlib import Path
from urllib.request import Request, urlopen

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PERIOD = 3


class Health(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200 if self.path == "/health" else 404)
        self.end_headers()


def unpacked(data: bytes) -> bytes:
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def read_secret(name: str, key: str, context: ssl.SSLContext) -> bytes:
    namespace, name = name.split("/")
    server = f"https://{os.environ['KUBERNETES_SERVICE_HOST']}:{os.environ['KUBERNETES_SERVICE_PORT']}"
    # A list by name, as a watch starts with, so that it needs the real one's rights.
    url = f"{server}/api/v1/namespaces/{namespace}/secrets?fieldSelector=metadata.name%3D{name}"
    token = (_ACCOUNT / "token").read_text(encoding="utf-8")
    with urlopen(Request(url, headers={"Authorization": f"Bearer {token}"}), context=context, timeout=30) as answer:
        [secret] = json.load(answer)["items"]
    text = unpacked(base64.b64decode(secret["data"][key]))
    return re.sub(rb"\$\((\w+)\)", lambda name: os.environb.get(name[1], name[0]), text)


def write(path: Path, data: bytes) -> None:
    new = path.with_name(".new")
    new.write_bytes(data)
    new.replace(path)


def copy_configuration(flags: argparse.Namespace, context: ssl.SSLContext | None) -> dict[Path, bytes]:
    """Return all that a reload depends on."""
    seen = {}
    if context:
        path = Path(flags.config_envsubst_file)
        seen[path] = read_secret(flags.config_secret_name, flags.config_secret_key, context)
        write(path, seen[path])
    sources, targets = (",".join(each).split(",") if each else [] for each in (flags.watched_dir, flags.target_dir))
    for source, target in zip_longest(sources, targets):
        files = {path: unpacked(path.read_bytes()) for path in Path(source).glob("[!.]*") if path.is_file()}
        seen.update(files)
        if target:
            Path(target).mkdir(parents=True, exist_ok=True)
            for path, data in files.items():
                write(Path(target) / path.name, data)
            for stale in set(os.listdir(target)) - {path.name for path in files}:
                (Path(target) / stale).unlink()
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in ("reload-url", "webhook-method", "config-secret-name", "config-secret-key", "config-envsubst-file"):
        parser.add_argument(f"--{name}")
    for name in ("watched-dir", "target-dir"):
        parser.add_argument(f"--{name}", action="append")
    parser.add_argument("--only-init-config", action="store_true")
    flags = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *arguments: sys.exit())
    context = ssl.create_default_context(cafile=_ACCOUNT / "ca.crt") if flags.config_secret_name else None
    if flags.only_init_config:
        copy_configuration(flags, context)
        return
    threading.Thread(target=HTTPServer(("", 8435), Health).serve_forever, daemon=True).start()
    loaded = None
    while True:
        try:
            if (seen := copy_configuration(flags, context)) != loaded:
                urlopen(Request(flags.reload_url, method=flags.webhook_method), timeout=30).close()
                loaded = seen
        except OSError as error:
            print(error, flush=True)
        time.sleep(_PERIOD)


if __name__ == "__main__":
    main()
