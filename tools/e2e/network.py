"""The cluster's addresses. They exist only in a network namespace that has loopback, one tap and no default route."""

from __future__ import annotations

import socket
import subprocess

from ..control_plane.binaries import SetupError
from .parts import tool

UNSHARE = ("unshare", "--map-root-user", "--net")
TAP = "guest0"
# guest_files/ repeats these.
HOST = "10.0.2.1"
NODE = "10.0.2.2"
PODS = "10.244.0.0/24"
SERVICES = "10.96.0.0/16"
API_SERVICE = "10.96.0.1"
REGISTRY_PORT = 5000


def set_up() -> None:
    if subprocess.check_output([*tool("ip"), "-oneline", "address"]) or TAP in dict(socket.if_nameindex()).values():
        raise SetupError("The cluster needs an empty network namespace of its own. Run `make e2e`.")
    steps = [
        "link set lo up",
        f"tuntap add {TAP} mode tap",
        f"address add {HOST}/24 dev {TAP}",
        f"link set {TAP} up",
        f"route add {PODS} via {NODE}",
        f"route add {SERVICES} via {NODE}",
    ]
    subprocess.run([*tool("ip"), "-batch", "-"], input="\n".join(steps), text=True, check=True)
