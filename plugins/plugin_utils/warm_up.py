"""Does once, before Ansible forks, what each task's worker would otherwise do again."""

from __future__ import annotations

import gc
import ssl
from contextlib import suppress


def warm_up() -> None:
    _set_up_openssl()
    # A collection in a worker would touch, and so copy, each page of memory that it shares with its parent.
    gc.freeze()


def _set_up_openssl() -> None:
    """OpenSSL looks its algorithms up on first use. This starts a handshake in memory, with no socket."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with suppress(ssl.SSLError):
        context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="warm-up.invalid").do_handshake()
