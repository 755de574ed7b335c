"""Builds the TLS context for one peer: the API server, a proxy or an OIDC issuer."""

from __future__ import annotations

import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import field
from typing import IO, Any

from .._base.quick_dataclass import dataclass
from .errors import ConfigError


@dataclass(frozen=True)
class TlsConfig:
    authority: bytes | None = None  # as PEM; without one, the system's are trusted
    authority_field: str = ""  # what an error calls it
    insecure: bool = False
    server_name: str | None = None  # to send and to check, if not the URL's host
    certificate: bytes | None = field(default=None, repr=False)  # the client's, with its key, as PEM


class _ContextForPeer(ssl.SSLContext):
    """Sends and checks one name, whatever urllib3 passes.

    urllib3 1 passes no name for an IP address. And `ssl` refuses a string that has a label of over 63 bytes, which
    gateways that route by name do use, while it takes the same name as bytes.
    """

    peer: str | bytes

    def wrap_socket(self, *arguments: Any, **options: Any) -> ssl.SSLSocket:
        return super().wrap_socket(*arguments, **{**options, "server_hostname": self.peer})

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        return super().wrap_bio(*arguments, **{**options, "server_hostname": self.peer})


def tls_context(config: TlsConfig, peer: str) -> ssl.SSLContext:
    context = _ContextForPeer(ssl.PROTOCOL_TLS_CLIENT)
    name = peer.rstrip(".")
    context.peer = name.encode() if name.isascii() else name
    # Go trusts every certificate that it is given, also an intermediate or the server's own. OpenSSL wants a root.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if config.insecure:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif config.authority:
        try:
            context.load_verify_locations(cadata=config.authority.decode("ascii", errors="ignore"))
        except (ssl.SSLError, ValueError):
            raise ConfigError(f"{config.authority_field} holds no PEM certificate.") from None
    else:
        context.load_default_certs()
    if config.certificate:
        _load_client_certificate(context, config.certificate)
    return context


def _load_client_certificate(context: ssl.SSLContext, certificate: bytes) -> None:
    with _private_file() as (file, path):  # The ssl module can load keys only from files.
        file.write(certificate)
        file.flush()
        try:
            context.load_cert_chain(path, password="")
        except ssl.SSLError:
            raise ConfigError("client_cert and client_key are not a matching, unencrypted PEM pair.") from None


@contextmanager
def _private_file() -> Iterator[tuple[IO[bytes], str]]:
    """On Linux it is in memory, so no temporary folder is needed, and no key reaches the disk."""
    if hasattr(os, "memfd_create") and os.path.isdir("/proc/self/fd"):
        with open(os.memfd_create("steadystate"), "wb") as file:
            yield file, f"/proc/self/fd/{file.fileno()}"
    else:
        with tempfile.NamedTemporaryFile() as named:
            yield named, named.name
