"""Runs a test again in a network namespace of its own, where nothing else can be reached and any port is free."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

import pytest

from tools.control_plane.binaries import find_binaries, find_kubectl

_UNSHARE = ["unshare", "--map-root-user", "--net"]
_SET_INTERFACE_FLAGS = 0x8914
_SET_INTERFACE_ADDRESS = 0x8916


def is_in_own_network(request):
    """Return true in the namespace. Outside it, run the test there, fail unless it passes, and return false."""
    if os.environ.get("TEST_IN_OWN_NETWORK"):
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))
        return True
    if subprocess.run([*_UNSHARE, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make a network namespace")
    find_binaries(controllers=True), find_kubectl()  # Nothing can be downloaded in there.
    command = [*_UNSHARE, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", request.node.nodeid]
    environment = {**os.environ, "TEST_IN_OWN_NETWORK": "1"}
    done = subprocess.run(
        command, env=environment, cwd=request.config.rootpath, capture_output=True, text=True, check=False
    )
    assert "1 passed" in done.stdout, done.stdout[-6000:]
    return False


def add_loopback_address(address):
    """Give the loopback interface an address that the API server accepts for an endpoint."""
    with socket.socket() as handle:
        fcntl.ioctl(
            handle,
            _SET_INTERFACE_ADDRESS,
            struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(address)),
        )
