"""The one table of flags, behind the parser, --help and --print-defaults."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from ...module_utils._base.errors import InputError
from ..settings_listing import FORMATS, Setting


class Flag(NamedTuple):
    name: str
    type: str
    default: Any
    description: str
    choices: Sequence[str] | None = None


FLAGS = (
    Flag("--controllers", "A,B", "", "Controllers to run on watch events, named as for the reconcile role."),
    Flag(
        "--settings", "FILE", "", "A YAML file with the roles' variables, as given to ansible-playbook with -e @FILE."
    ),
    Flag("--resync-period", "SECONDS", 60, "How often each controller runs though nothing changed; 0 turns it off."),
    Flag("--webhook-address", "HOST:PORT", "127.0.0.1:9443", "Where the admission webhooks are served."),
    Flag("--webhook-cert", "FILE", "", "The webhook's certificate. With its key, it turns the webhook on."),
    Flag("--webhook-key", "FILE", "", "The key of the webhook's certificate."),
    Flag("--kserve-config-map", "NAMESPACE/NAME", "kserve/inferenceservice-config", "KServe's ConfigMap."),
    Flag("--metrics-address", "HOST:PORT", "127.0.0.1:8080", "Where GET /metrics is served; 0 turns it off."),
    Flag("--metrics-cert", "FILE", "", "A certificate. With its key, metrics are served over TLS."),
    Flag("--metrics-key", "FILE", "", "The key of the metrics certificate."),
    Flag("--metrics-client-ca", "FILE", "", "An authority whose client certificate a scraper must show."),
    Flag("--probe-address", "HOST:PORT", "127.0.0.1:8081", "Where GET /health and /ready are served; 0 turns it off."),
    Flag("--unhealthy-after", "SECONDS", 600, "How long work may fail or hang until /health fails; 0 means for ever."),
    Flag("--spark-ledger", "NAMESPACE/NAME", "", "The ConfigMap for Spark's counts. It turns the Spark watch on."),
    Flag("--spark-prefix", "TEXT", "", "Put before the name of each Spark metric."),
    Flag("--spark-labels", "A,B", "", "Keys of the labels that become metric labels."),
    Flag("--spark-selector", "SELECTOR", "", "Which pods are executors, if not those of the Spark operator."),
    Flag("--spark-applications", "bool", False, "Count SparkApplications too."),
    Flag("--namespaces", "A,B", "", "Where to work, in place of reconcile_namespaces. Empty means everywhere."),
    Flag("--disabled-controllers", "A,B", "", "Controllers to switch off, named as for the reconcile role."),
    Flag("--leader-elect", "bool", False, "Write and count only while holding the lease."),
    Flag("--leader-lease", "NAMESPACE/NAME", "", "The lease, if not steadystate-daemon in the pod's namespace."),
    Flag("--leader-lease-duration", "SECONDS", 15, "How long a dead leader keeps the lease."),
    Flag("--kubeconfig", "FILE", "", "A kubeconfig, in place of K8S_AUTH_*, KUBECONFIG and the pod's account."),
    Flag("--context", "TEXT", "", "The kubeconfig's context, if not its current one."),
    Flag("--qps", "NUMBER", None, "Most requests a second. Unset or 0, there is no limit."),
    Flag("--burst", "NUMBER", None, "Requests that may go at once. Unset, it equals --qps."),
    Flag(
        "--log-level", "LEVEL", "info", "debug, info, warning or error.", ("debug", "info", "warn", "warning", "error")
    ),
    Flag("--log-format", "FORMAT", "json", "json or text.", ("json", "text")),
    Flag("--log-fields", "KEY:NAME,...", "", "New names for the JSON keys ts, level, caller and msg."),
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')}. See --help.")


def defaults() -> list[Setting]:
    return [Setting(flag.name, flag.type, flag.default, False, flag.description) for flag in FLAGS]


def values_in(arguments: Sequence[str]) -> list[str]:
    """Return the flags' names and the text after each. A shell splits a value that was not quoted into several."""
    names = {flag.name for flag in FLAGS} | {"--print-defaults", "--version"}
    values = [""]
    for word in arguments:
        name, equals, value = word.partition("=")
        if name in names:
            values += [name, value]
        else:
            values[-1] = f"{values[-1]} {word}".lstrip()
    return values


def read_flags(arguments: Sequence[str]) -> argparse.Namespace:
    """Return each flag's text, or its default. `given` holds the names of those on the command line."""
    parser = _Parser(
        prog=f"python -m {__package__}",
        description="Runs controllers on watch events, answers admission requests, and counts Spark's jobs.",
        allow_abbrev=False,
    )
    for flag in FLAGS:
        kind: dict[str, Any] = {"metavar": flag.type, "choices": flag.choices}
        parser.add_argument(
            flag.name,
            default=flag.default,
            help=f"{flag.description} Default: {flag.default}" if flag.default else flag.description,
            **({"action": "store_true"} if flag.type == "bool" else kind),
        )
    parser.add_argument("--print-defaults", nargs="?", const="table", choices=FORMATS, help="List the flags and exit.")
    parser.add_argument("--version", action="store_true", help="Print the version and exit.")
    flags = parser.parse_args(arguments)
    flags.given = {word.partition("=")[0] for word in arguments}
    return flags
