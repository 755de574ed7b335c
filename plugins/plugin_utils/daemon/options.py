"""The flags, checked and in the form that the daemon uses."""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...module_utils._cluster.settings import own_namespace
from ...module_utils._data import check_namespace, check_namespaces, check_object_name
from ...module_utils._errors import InputError
from ...module_utils._features.spark.ledger import Settings
from ...module_utils._features.spark.rules import Naming
from ...module_utils._manager.registry import CONTROLLERS
from ..json_log import LogFormat
from .tls import Certificates

# Each pair is a flag, and another flag that it requires.
_REQUIRED_TOGETHER = (
    ("--webhook-address", "--webhook-cert"),
    ("--webhook-cert", "--webhook-key"),
    ("--webhook-key", "--webhook-cert"),
    ("--metrics-cert", "--metrics-key"),
    ("--metrics-key", "--metrics-cert"),
    ("--metrics-client-ca", "--metrics-cert"),
    ("--spark-prefix", "--spark-ledger"),
    ("--spark-labels", "--spark-ledger"),
    ("--leader-lease", "--leader-elect"),
)
_FILES = ("--webhook-cert", "--webhook-key", "--metrics-cert", "--metrics-key", "--metrics-client-ca")
_ADDRESS = re.compile(
    r"(?:\[([0-9A-Fa-f:.]+)\]|((?:[A-Za-z0-9_-]{1,63}\.?)?(?:(?<=\.)[A-Za-z0-9_-]{1,63}\.?)*)):([0-9]{1,5})"
)


class Named(NamedTuple):
    namespace: str
    name: str


@dataclass(frozen=True)
class Address:
    flag: str
    host: str  # empty for every interface
    port: int
    certificates: Certificates | None


@dataclass(frozen=True)
class Options:
    webhook: Address | None
    metrics: Address | None
    probes: Address | None
    kserve_config_map: Named
    ledger: Named | None
    spark: Settings
    disabled: list[str]
    lease: Named | None
    lease_duration: int
    connection: dict[str, str | None]
    log_level: str
    log_format: LogFormat | None  # None for text
    warnings: list[str]

    @classmethod
    def of(cls, flags: argparse.Namespace) -> Options:
        _check_combinations(flags)
        warnings: list[str] = []
        naming = Naming.parse(flags.spark_prefix, _items(flags.spark_labels), warnings.append, "--spark-labels")
        namespaces = check_namespaces(flags.namespaces.split(",") if flags.namespaces else [], "--namespaces")
        log_format = LogFormat.parse(flags.log_fields, "--log-fields")
        webhook_tls = Certificates("--webhook", flags.webhook_cert, flags.webhook_key) if flags.webhook_cert else None
        metrics_files = (flags.metrics_cert, flags.metrics_key, flags.metrics_client_ca)
        metrics_tls = Certificates("--metrics", *metrics_files) if flags.metrics_cert else None
        return cls(
            webhook=_address("--webhook-address", flags.webhook_address, webhook_tls) if webhook_tls else None,
            metrics=_address("--metrics-address", flags.metrics_address, metrics_tls),
            probes=_address("--probe-address", flags.probe_address, None),
            kserve_config_map=_named("--kserve-config-map", flags.kserve_config_map),
            ledger=_named("--spark-ledger", flags.spark_ledger) if flags.spark_ledger else None,
            spark=Settings.of(naming, namespaces),
            disabled=_controllers(flags.disabled_controllers),
            lease=_lease(flags.leader_lease) if flags.leader_elect else None,
            lease_duration=int(
                _number(
                    "--leader-lease-duration",
                    flags.leader_lease_duration,
                    "[1-9][0-9]{0,3}",
                    "whole seconds, from 1 to 9999",
                )
            ),
            connection={
                "kubeconfig": flags.kubeconfig,
                "context": flags.context,
                "qps": _number("--qps", flags.qps, r"[0-9]{1,9}(\.[0-9]+)?", "a number, or 0 for no limit"),
                "burst": _number("--burst", flags.burst, "[1-9][0-9]{0,8}", "a whole number, 1 or more"),
            },
            log_level=flags.log_level,
            log_format=log_format if flags.log_format == "json" else None,
            warnings=warnings,
        )


def _check_combinations(flags: argparse.Namespace) -> None:
    def value(flag: str) -> object:
        return getattr(flags, flag[2:].replace("-", "_"))

    for flag in _FILES:
        # An unset variable in a script must not quietly turn TLS off.
        if flag in flags.given and not value(flag):
            raise InputError(f"{flag} is empty. Give a file, or leave the flag out.")
    for flag, needed in _REQUIRED_TOGETHER:
        if flag in flags.given and value(flag) and not value(needed):
            raise InputError(f"{flag} needs {needed} too.")


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _address(flag: str, text: str, certificates: Certificates | None) -> Address | None:
    if text == "0":
        return None
    parts = _ADDRESS.fullmatch(text)
    if not parts or int(parts[3]) > 65535:
        raise InputError(f"{flag}: {text!r} is not allowed. Give HOST:PORT, or :PORT for every interface.")
    return Address(flag, parts[1] or parts[2], int(parts[3]), certificates)


def _named(flag: str, text: str) -> Named:
    if text.count("/") != 1:
        raise InputError(f"{flag}: {text!r} is not allowed. Give NAMESPACE/NAME.")
    namespace, name = text.split("/")
    return Named(check_namespace(namespace, flag), check_object_name(name, flag))


def _lease(text: str) -> Named:
    if not text and not own_namespace():
        raise InputError("--leader-elect needs --leader-lease NAMESPACE/NAME, since this is not a pod.")
    return _named("--leader-lease", text or f"{own_namespace()}/steadystate-daemon")


def _number(flag: str, value: Any, pattern: str, allowed: str) -> Any:
    if value is not None and not re.fullmatch(pattern, str(value)):
        raise InputError(f"{flag}: {value!r} is not allowed. Give {allowed}.")
    return value


def _controllers(text: str) -> list[str]:
    for name in _items(text):
        if name not in CONTROLLERS:
            raise InputError(f"--disabled-controllers: {name!r} is not one of {', '.join(CONTROLLERS)}.")
    return _items(text)
