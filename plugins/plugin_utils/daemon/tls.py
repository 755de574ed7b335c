"""A listener's certificates, which are read again when their files change."""

from __future__ import annotations

import logging
import ssl
from pathlib import Path
from typing import Any, NoReturn

from ...module_utils._base.errors import InputError

log = logging.getLogger(__name__)


class Certificates:
    """`flags` is what the names of the flags start with. Raises InputError if the files cannot be used."""

    def __init__(self, flags: str, cert: str, key: str, client_ca: str = "") -> None:
        self._flags = flags
        self._paths = {"cert": cert, "key": key, **({"client-ca": client_ca} if client_ca else {})}
        self._seen: list[bytes] | str = self._read()
        self._current = self.context = self._load()
        # The listener keeps its first context, and each handshake moves on to the newest. A half-written pair of
        # files can thus never spoil a context that is in use.
        self.context.sni_callback = self._use_current

    def refresh(self) -> None:
        """Reload the files if they changed. While they are invalid, the last valid certificate is served."""
        problem = None
        try:
            found: list[bytes] | str = self._read()
        except InputError as error:
            found = problem = str(error)
        if found == self._seen:
            return
        self._seen = found
        try:
            if not problem:
                self._current = self._load()
                log.info("Reloaded %s", self._paths["cert"])
        except InputError as error:
            problem = str(error)
        if problem:
            log.warning("%s The previous certificate stays in use.", problem)

    def _use_current(self, connection: Any, server_name: str | None, first: Any) -> None:
        connection.context = self._current

    def _read(self) -> list[bytes]:
        contents = []
        for name, path in self._paths.items():
            try:
                contents.append(Path(path).read_bytes())
            except OSError as error:
                raise InputError(f"{self._flags}-{name}: {path} cannot be read: {error.strerror}.") from None
        return contents

    def _load(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        cert = self._paths["cert"]
        key = self._paths["key"]
        try:
            context.load_cert_chain(cert, key, password=self._raise_for_encrypted_key)
        except OSError:
            raise InputError(f"{self._flags}-cert: {cert} and {key} are not a PEM certificate and its key.") from None
        if authority := self._paths.get("client-ca"):
            context.verify_mode = ssl.CERT_REQUIRED
            try:
                context.load_verify_locations(authority)
            except OSError:
                raise InputError(f"{self._flags}-client-ca: {authority} holds no PEM certificate.") from None
        return context

    def _raise_for_encrypted_key(self) -> NoReturn:
        """Without this callback, OpenSSL would prompt for the passphrase on the terminal."""
        raise InputError(f"{self._flags}-key: {self._paths['key']} is encrypted. Give a key without a passphrase.")
