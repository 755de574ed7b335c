"""Publishes saved counts to node-exporter or a Pushgateway. A slow run never leaves its older counts in place."""

from __future__ import annotations

import fcntl
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from ..._base.errors import InputError, SteadyStateError
from ..._base.reasons import Reason
from ..._base.textfile import check_textfile, write_textfile
from .exposition import Snapshot, require_client
from .rules import Naming
from .store import LedgerStore

with suppress(ImportError):  # require_client reports the missing library.
    from prometheus_client.exposition import basic_auth_handler, push_to_gateway

_ATTEMPTS = 10


def latest(store: LedgerStore, ours: Snapshot) -> Snapshot:
    """Return the ledger's current counts, which another run may have updated."""
    stored = store.load(after_conflict=True)
    return Snapshot.of(store.title, stored.ledger, stored.text) if stored.ledger else ours


class Textfile:
    """A node-exporter textfile.

    Create this before reading the ledger, so that the content it sees is no newer than that.
    """

    def __init__(self, path: str) -> None:
        require_client()
        check_textfile(path, "textfile")
        self.path = path
        self._seen = self._read()

    def differs(self, snapshot: Snapshot) -> bool:
        return self._seen != snapshot.exposition()

    def publish(self, snapshot: Snapshot, reread: Callable[[], Snapshot]) -> None:
        """Replace the file, even by the same content, so that its age tells when the last run was."""
        for attempt in range(_ATTEMPTS):
            content = snapshot.exposition()
            with self._locked():
                found = self._read()
                if found in (self._seen, content):
                    write_textfile(self.path, content)
                    return
            self._seen = found
            snapshot = reread()
        raise SteadyStateError(f"{self.path} keeps being written by someone else. Give each ledger its own file.")

    def _read(self) -> bytes | None:
        try:
            return Path(self.path).read_bytes()
        except OSError:
            return None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Lock the folder, since the file itself is replaced. Where that cannot be done (NFS), go on without."""
        handle = None
        try:
            with suppress(OSError):
                handle = os.open(os.path.dirname(os.path.abspath(self.path)), os.O_RDONLY)
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            if handle is not None:
                os.close(handle)


class Pushgateway:
    def __init__(self, url: str, job: str, naming: Naming, timeout: float) -> None:
        require_client()
        try:
            parts = urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url or parts.query or parts.fragment or not re.fullmatch("[!-~]*", parts.path):
            # A URL can hold a password, so the message does not quote it.
            raise InputError("pushgateway is not an http or https URL, such as http://pushgateway.example.com:9091.")
        if not job:
            raise InputError("pushgateway_job is empty. Give a name.")
        if taken := {"job", "instance"}.intersection(naming.names):
            raise InputError(f"labels: a Pushgateway would overwrite the label {min(taken)}. Drop it, or use textfile.")
        self._url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        self._login: dict[str, Any] = {}
        if parts.username:
            self._login = {"username": unquote(parts.username), "password": unquote(parts.password or "")}
        self._job = job
        self._timeout = timeout

    def publish(self, reread: Callable[[], Snapshot]) -> None:
        """A Pushgateway has no conditional write, so push again whenever the ledger changed during the push."""
        snapshot = reread()
        for attempt in range(_ATTEMPTS):
            self._push(snapshot)
            pushed = snapshot
            snapshot = reread()
            if pushed == snapshot:
                return

    def _push(self, snapshot: Snapshot) -> None:
        def handler(data: bytes, **request: Any) -> Callable[[], None]:
            return basic_auth_handler(**request, **self._login, data=snapshot.exposition())

        try:
            push_to_gateway(self._url, self._job, snapshot, {"instance": snapshot.ledger}, self._timeout, handler)  # type: ignore[arg-type]
        except (OSError, HTTPException, ValueError) as error:
            raise SteadyStateError(
                f"The Pushgateway {self._url} did not take the metrics: {_describe_error(error)}. "
                "The counts are saved, and the next run publishes them.",
                Reason.PUSH_FAILED,
            ) from None


def _describe_error(error: Exception) -> str:
    if not isinstance(error, HTTPError):
        return str(getattr(error, "reason", error))
    with error, suppress(OSError, HTTPException):
        # A proxy's error page can quote the request, so only the Pushgateway's own message is passed on.
        if (body := error.read(500).decode(errors="replace").strip()).startswith("pushed metrics are invalid"):
            return body
    return f"it answered HTTP {error.code}"
