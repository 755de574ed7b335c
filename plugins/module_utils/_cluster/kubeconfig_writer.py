"""Saves an auth-provider's new tokens in the kubeconfig, as kubectl does. Nothing else ever writes a kubeconfig.

The file is edited as YAML nodes, which keep their quotes. Loaded and dumped as data, a string such as "012345678901"
would lose them, and kubectl would read a number.
"""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from .errors import ConfigError

try:
    import yaml
except ImportError:  # Reading the kubeconfig has reported the missing library.
    yaml = None  # type: ignore[assignment]

_STRING = "tag:yaml.org,2002:str"
_LOCK_TRIES = 20
_NO_FOLDING = 2**30


class SavedAuthProvider:
    """`config` is the auth-provider's, as it is in the file now."""

    def __init__(self, file: IO[bytes], path: Path, user_name: str) -> None:
        self._file = file
        self._path = path
        self._user_name = user_name
        self.config: dict[str, Any] = yaml.constructor.SafeConstructor().construct_document(self._read()[1])

    def update(self, fields: Mapping[str, str]) -> None:
        """Write in place, so that the file keeps its owner, its mode and its links, and may be a bind mount."""
        with _kubectl_lock(self._path):
            documents, config = self._read()
            config.value = [(key, value) for key, value in config.value if key.value not in fields]
            config.value += [(_quoted(name), _quoted(value)) for name, value in fields.items()]
            text = yaml.serialize_all(documents, width=_NO_FOLDING, allow_unicode=True)
            self._file.seek(0)
            self._file.write(text.encode())
            self._file.truncate()
            os.fsync(self._file.fileno())
        self.config.update(fields)

    def _read(self) -> tuple[list[Any], Any]:
        """Return the file's documents, and the node of the auth-provider's config in them."""
        self._file.seek(0)
        with suppress(yaml.YAMLError):
            documents = list(yaml.compose_all(self._file.read(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
            users = [user for document in documents for user in getattr(_child(document, "users"), "value", [])]
            for user in users:
                config = _child(user, "user", "auth-provider", "config")
                is_ours = getattr(_child(user, "name"), "value", None) == self._user_name
                if is_ours and isinstance(config, yaml.MappingNode):
                    return documents, config
        raise ConfigError(f"The kubeconfig {self._path}: the user's auth-provider has no config. Log in again.")


@contextmanager
def editing_auth_provider(path: Path, user_name: str) -> Iterator[SavedAuthProvider]:
    """Open the file for writing, or raise ConfigError. Other tasks that want to edit it wait until the block ends."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(open(path, "r+b"))
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError as error:
            raise ConfigError(
                f"The kubeconfig {path} cannot be written: {error.strerror}. Its OIDC id-token has expired, and was "
                "not refreshed, because the login would be lost. Make the file writable, or log in again."
            ) from None
        try:
            yield SavedAuthProvider(file, path, user_name)
        except OSError as error:
            raise ConfigError(f"The new OIDC tokens cannot be saved in {path}: {error.strerror}.") from None


@contextmanager
def _kubectl_lock(path: Path) -> Iterator[None]:
    """Hold the lock file that kubectl makes while it writes.

    A killed kubectl leaves it behind. The old refresh token is spent by now, so the write soon goes ahead anyway.
    """
    lock = Path(f"{path}.lock")
    with ExitStack() as stack:
        for tries in range(_LOCK_TRIES):
            try:
                lock.touch(exist_ok=False)
            except FileExistsError:
                time.sleep(0.05)
                continue
            except OSError:  # The file can be written, but its folder cannot.
                break
            stack.callback(lock.unlink, missing_ok=True)
            break
        yield


def _child(node: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(node, yaml.MappingNode):
            return None
        yaml.constructor.SafeConstructor().flatten_mapping(node)  # takes in what `<<` merges
        node = next((value for name, value in reversed(node.value) if name.value == key), None)
    return node


def _quoted(text: str) -> Any:
    return yaml.ScalarNode(_STRING, text, style='"')
