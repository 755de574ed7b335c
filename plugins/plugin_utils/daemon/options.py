"""The flags, checked and in the form that the daemon uses."""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...module_utils._base.data import check_namespace, check_namespaces, check_object_name
from ...module_utils._base.errors import InputError
from ...module_utils._cluster.settings import own_namespace
from ...module_utils._features.spark.ledger import Settings, executor_selector
from ...module_utils._features.spark.rules import Naming
from ...module_utils._manager.registry import CONTROLLERS
from ..json_log import LogFormat
from .controllers.settings import SettingsFile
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
    ("--spark-selector", "--spark-ledger"),
    ("--spark-applications", "--spark-ledger"),
    ("--leader-lease", "--leader-elect"),
    ("--resync-period", "--controllers"),
)
_FILES = ("--webhook-cert", "--webhook-key", "--metrics-cert", "--metrics-key", "--metrics-client-ca", "--settings")
SPARK, STACK = "spark_executor_metrics", "victoriametrics_stack"
_DECIMAL = r"[0-9]{1,9}(\.[0-9]+)?"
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
    connection: dict[str, Any]
    log_level: str
    log_format: LogFormat | None  # None for text
    warnings: list[str]
    controllers: dict[str, dict[str, Any]]  # the arguments of each that runs on watch events
    resync_period: float
    unhealthy_after: float
    stack: Any  # the settings of victoriametrics_stack, if the webhook is to validate by them

    @classmethod
    def of(cls, flags: argparse.Namespace, earlier: Options | None = None) -> Options:
        """With `earlier`, the settings file is read again, and the listeners stay as they are."""
        _check_combinations(flags)
        warnings: list[str] = []
        naming = Naming.parse(flags.spark_prefix, _items(flags.spark_labels), warnings.append, "--spark-labels")
        namespaces = check_namespaces(flags.namespaces.split(",") if flags.namespaces else [], "--namespaces")
        file = SettingsFile.read(flags.settings, namespaces)
        namespaces = check_namespaces(file.common("namespaces"), f"{file.origin}: reconcile_namespaces")
        disabled = list(dict.fromkeys([*_names("--disabled-controllers", flags.disabled_controllers), *file.disabled]))
        if flags.settings and not (flags.controllers or flags.webhook_cert or flags.spark_ledger):
            warnings.append("--settings starts no controller. Name those to run in --controllers.")
        running = [name for name in _names("--controllers", flags.controllers) if name not in disabled]
        parsed = {name: _settings_of(name, file, warnings) for name in running}
        ledger = _named("--spark-ledger", flags.spark_ledger) if flags.spark_ledger else None
        selector = executor_selector(flags.spark_selector, "--spark-selector")
        counting = Settings.of(naming, namespaces, selector, flags.spark_applications)
        if spark := parsed.pop(SPARK, None):
            if ledger:
                raise InputError(f"--spark-ledger and --controllers {SPARK} both start the count. Give one of them.")
            if spark.textfile or spark.gateway:
                warnings.append("The daemon writes no textfile and pushes to no Pushgateway. Scrape its /metrics.")
            ledger, counting = Named(spark.ledger_namespace, spark.ledger_name), spark.counting
        validates = flags.webhook_cert and STACK not in disabled
        log_format = LogFormat.parse(flags.log_fields, "--log-fields")
        webhook, metrics, probes = (earlier.webhook, earlier.metrics, earlier.probes) if earlier else _addresses(flags)
        return cls(
            webhook=webhook,
            metrics=metrics,
            probes=probes,
            kserve_config_map=_named("--kserve-config-map", flags.kserve_config_map),
            ledger=ledger,
            spark=counting,
            disabled=disabled,
            lease=_lease(flags.leader_lease) if flags.leader_elect else None,
            lease_duration=int(
                _number(
                    "--leader-lease-duration",
                    flags.leader_lease_duration,
                    "[1-9][0-9]{0,3}",
                    "whole seconds, from 1 to 9999",
                )
            ),
            connection=_connection(flags, file),
            log_level=flags.log_level,
            log_format=log_format if flags.log_format == "json" else None,
            warnings=warnings,
            controllers={name: file.arguments_of(name) for name in parsed},
            resync_period=float(_number("--resync-period", flags.resync_period, _DECIMAL, "seconds, or 0 for never")),
            unhealthy_after=float(_number("--unhealthy-after", flags.unhealthy_after, _DECIMAL, "seconds, or 0")),
            stack=(parsed.get(STACK) or file.parsed(STACK, warnings)).rendering if validates else None,
        )


def _settings_of(name: str, file: SettingsFile, warnings: list[str]) -> Any:
    if name == "converge":
        raise InputError(
            "--controllers: converge takes its input from files, so no event could start it. Use a playbook."
        )
    return file.parsed(name, warnings)


def _connection(flags: argparse.Namespace, file: SettingsFile) -> dict[str, Any]:
    """A flag wins over the variable of reconcile."""
    given = {
        "kubeconfig": flags.kubeconfig or file.common("kubeconfig") or "",
        "context": flags.context or file.common("context") or "",
    }
    for option, pattern, allowed in (
        ("qps", _DECIMAL, "a number, or 0 for no limit"),
        ("burst", "[1-9][0-9]{0,8}", "a whole number, 1 or more"),
    ):
        flag = _number(f"--{option}", getattr(flags, option), pattern, allowed)
        variable = _number(f"{file.origin}: reconcile_{option}", file.common(option), pattern, allowed)
        given[option] = variable if flag is None else flag
    return given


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


def _addresses(flags: argparse.Namespace) -> tuple[Address | None, Address | None, Address | None]:
    webhook_tls = Certificates("--webhook", flags.webhook_cert, flags.webhook_key) if flags.webhook_cert else None
    metrics_files = (flags.metrics_cert, flags.metrics_key, flags.metrics_client_ca)
    metrics_tls = Certificates("--metrics", *metrics_files) if flags.metrics_cert else None
    return (
        _address("--webhook-address", flags.webhook_address, webhook_tls) if webhook_tls else None,
        _address("--metrics-address", flags.metrics_address, metrics_tls),
        _address("--probe-address", flags.probe_address, None),
    )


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


def _names(flag: str, text: str) -> list[str]:
    for name in _items(text):
        if name not in CONTROLLERS:
            raise InputError(f"{flag}: {name!r} is not one of {', '.join(CONTROLLERS)}.")
    return list(dict.fromkeys(_items(text)))
