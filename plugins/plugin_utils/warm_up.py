"""Does once, before Ansible forks, what each task's worker would otherwise do again."""

from __future__ import annotations

import gc
import ssl
from contextlib import suppress

from ansible.plugins.loader import filter_loader, test_loader


def warm_up() -> None:
    _set_up_openssl()
    # A collection in a worker would touch, and so copy, each page of memory that it shares with its parent.
    gc.freeze()


def load_jinja_plugins() -> None:
    """Ansible loads all its filters for the first that a process uses, and so with its tests."""
    filter_loader.get("default")
    test_loader.get("defined")


def _set_up_openssl() -> None:
    """OpenSSL looks its algorithms up on first use. This starts a handshake in memory, with no socket."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with suppress(ssl.SSLError):
        context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="warm-up.invalid").do_handshake()
