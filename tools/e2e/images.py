"""Builds OCI images, and serves them to the node. The name of any other image is not found."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
import tarfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from ..control_plane.checkout import ROOT
from ..control_plane.debian_programs import install_programs
from . import containerfile, network, parts

Descriptor = dict[str, Any]
BUSYBOX = "example/busybox:1"
_MANIFEST = "application/vnd.oci.image.manifest.v1+json"
_PATH = "PATH=/usr/local/bin:/usr/bin"
# Each image's name, and the program of Debian's that it runs, whatever its tag.
_PROGRAMS = {
    "victoriametrics/victoria-metrics": "victoria-metrics",
    "victoriametrics/vmagent": "vmagent",
    "victoriametrics/vmalert": "vmalert",
    "victoriametrics/vmauth": "vmauth",
    "prom/alertmanager": "prometheus-alertmanager",
}


@dataclass
class Store:
    folder: Path
    manifests: dict[str, Descriptor] = field(default_factory=dict)

    def add_layer(self, root: Path, has: Callable[[str], bool] = lambda name: True) -> Descriptor:
        def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
            entry.uid = entry.gid = 0
            return entry if entry.isdir() or has(entry.name) else None

        path = self.folder / "layer"
        with tarfile.open(path, "w", format=tarfile.GNU_FORMAT) as archive:
            for child in sorted(root.iterdir()):
                archive.add(child, child.name, filter=owned_by_root)
        return self._add_blob(path, "application/vnd.oci.image.layer.v1.tar")

    def add_image(self, name: str, layers: Sequence[Descriptor], config: dict[str, Any]) -> None:
        image = {
            "architecture": "amd64",
            "os": "linux",
            "config": {**config, "Env": [_PATH, *config.get("Env", [])]},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]},
        }
        described = self._add_json(image, "application/vnd.oci.image.config.v1+json")
        manifest = {"schemaVersion": 2, "mediaType": _MANIFEST, "config": described, "layers": layers}
        self.manifests[name] = self._add_json(manifest, _MANIFEST)

    def _add_json(self, value: object, media_type: str) -> Descriptor:
        path = self.folder / "json"
        path.write_text(json.dumps(value), encoding="utf-8")
        return self._add_blob(path, media_type)

    def _add_blob(self, path: Path, media_type: str) -> Descriptor:
        with open(path, "rb") as blob:
            digest = f"sha256:{hashlib.file_digest(blob, 'sha256').hexdigest()}"
        return {"mediaType": media_type, "digest": digest, "size": path.rename(self.folder / digest).stat().st_size}

    def find(self, path: str) -> tuple[Path, str] | None:
        """Return the file and the media type that answer a path of the distribution API."""
        match = re.fullmatch(r"/v2/(.+)/(manifests|blobs)/([\w.:-]+)", path.partition("?")[0])
        if not match or match[1] not in self.manifests:
            return None
        digest = match[3] if match[3].startswith("sha256:") else self.manifests[match[1]]["digest"]
        return self.folder / digest, _MANIFEST if match[2] == "manifests" else "application/octet-stream"


def build_all(folder: Path) -> Store:
    store = Store(folder / "blobs")
    store.folder.mkdir()

    def layer_of(program: Path) -> Descriptor:
        root = folder / program.name
        root.mkdir()
        shutil.copy(program, root)
        if program.name == "prometheus-alertmanager":  # Debian's build reads its default templates from here.
            shutil.copytree(program.parents[1] / "share/prometheus", root / "usr/share/prometheus", symlinks=True)
        return store.add_layer(root)

    small = folder / "busybox"
    parts.add_base_folders(small)
    parts.add_busybox(small)
    busybox = store.add_layer(small)
    # As the first process, sleep ignores SIGTERM, and so would use up its grace period.
    idle = ["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]
    for name in ("example/pause", "example/busybox"):
        store.add_image(name, [busybox], {"Cmd": idle})

    base = store.add_layer(parts.python_root(), lambda name: not name.startswith("usr/lib/python3/dist-packages/"))
    for name, program in _PROGRAMS.items():
        store.add_image(name, [base, layer_of(install_programs() / program)], {"Entrypoint": [f"/{program}"]})
    reloader = layer_of(Path(__file__).with_name("reloader.py"))
    store.add_image("victoriametrics/operator", [base, reloader], {"Entrypoint": ["python3", "/reloader.py"]})

    daemon = folder / "daemon"
    config = containerfile.build(ROOT / "deploy" / "daemon" / "Containerfile", ROOT, daemon)
    added = store.add_layer(daemon, lambda name: not (parts.python_root() / name).exists())
    store.add_image("example/steadystate-daemon", [base, added], config)
    return store


def server(store: Store) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            found = store.find(self.path)
            if not found:
                self.send_error(404)
                return
            path, media_type = found
            self.send_response(200)
            self.send_header("Content-Type", media_type)
            self.send_header("Content-Length", str(path.stat().st_size))
            self.send_header("Docker-Content-Digest", path.name)
            self.end_headers()
            if self.command == "GET":
                with open(path, "rb") as blob:
                    shutil.copyfileobj(blob, self.wfile)

        do_HEAD = do_GET

        def log_message(self, *arguments: Any) -> None:
            """The pods' events tell of each pull."""

    return ThreadingHTTPServer((network.HOST, network.REGISTRY_PORT), Handler)
