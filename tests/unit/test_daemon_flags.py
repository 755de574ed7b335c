import json
import re

import pytest
import yaml
from cryptography.hazmat.primitives import serialization

from ansible_collections.steadystate.k8s.plugins.module_utils._base.errors import SteadyStateError
from ansible_collections.steadystate.k8s.plugins.module_utils._cluster import settings
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.__main__ import main
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.flags import FLAGS, read_flags
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.options import Options
from ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon.retrying import BackOff
from tools.control_plane.certificates import Authority
from tools.control_plane.checkout import ROOT


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(settings, "SERVICE_ACCOUNT", tmp_path)
    key = serialization.load_pem_private_key(Authority(tmp_path).issue("a").key.read_bytes(), None)
    locked = serialization.BestAvailableEncryption(b"passphrase")
    pem = serialization.Encoding.PEM
    pkcs8 = serialization.PrivateFormat.PKCS8
    (tmp_path / "locked.key").write_bytes(key.private_bytes(pem, pkcs8, locked))


def options(*flags):
    return Options.of(read_flags(flags))


def test_version_is_the_collections(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out.strip() == yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]


@pytest.mark.parametrize(("form", "parse"), [("json", json.loads), ("yaml", yaml.safe_load)])
def test_defaults_parse_and_are_not_the_current_values(capsys, form, parse):
    assert main(["--print-defaults", form, "--log-level", "debug"]) == 0
    assert parse(capsys.readouterr().out) == {flag.name: flag.default for flag in FLAGS}


@pytest.mark.parametrize("form", [[], ["table"], ["list"]])
def test_the_long_listings_describe_each_flag(capsys, form):
    assert main(["--print-defaults", *form]) == 0
    listing = capsys.readouterr().out
    assert all(flag.name in listing and flag.description in listing for flag in FLAGS)


def test_the_manual_names_every_flag_and_no_other():
    manual = (ROOT / "docs/daemon.md").read_text() + (ROOT / "docs/details/daemon.md").read_text()
    named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", manual))
    others = {"--print-defaults", "--version", "--build-arg", "--cert", "--key", "--check", "--diff"}
    assert named - others == {flag.name for flag in FLAGS}


def test_by_default_only_metrics_and_probes_listen_and_on_loopback():
    chosen = options()
    assert (chosen.webhook, chosen.ledger, chosen.lease) == (None, None, None)
    assert (chosen.metrics.host, chosen.probes.host) == ("127.0.0.1", "127.0.0.1")
    assert options("--webhook-cert=a.crt", "--webhook-key=a.key").webhook.host == "127.0.0.1"
    assert options("--metrics-address=0").metrics is None


@pytest.mark.parametrize(("text", "host"), [(":80", ""), ("[::1]:80", "::1"), ("localhost:80", "localhost")])
def test_an_address_is_split(text, host):
    address = options(f"--probe-address={text}").probes
    assert (address.host, address.port) == (host, 80)


def test_in_a_pod_the_lease_is_in_its_namespace(tmp_path):
    (tmp_path / "namespace").write_text("own\n")
    assert options("--leader-elect").lease == ("own", "steadystate-daemon")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--nonsense", "unrecognized arguments: --nonsense"),
        ("--leader", "unrecognized arguments: --leader"),
        ("--print-defaults xml", "--print-defaults: invalid choice: 'xml'"),
        ("--log-level loud", "--log-level: invalid choice: 'loud'"),
        ("--log-fields time:ts", "--log-fields: 'time:ts'"),
        ("--metrics-address 8080", "--metrics-address: '8080'"),
        ("--probe-address a:65536", "--probe-address: 'a:65536'"),
        ("--probe-address a..b:1", "--probe-address: 'a..b:1'"),
        ("--namespaces a,My_ns", "--namespaces: 'My_ns'"),
        ("--spark-ledger counts", "--spark-ledger: 'counts'"),
        ("--spark-ledger a/B", "--spark-ledger: 'B'"),
        ("--spark-ledger a/b --spark-labels __x", "--spark-labels: '__x'"),
        ("--spark-ledger a/b --spark-selector a=b=c", "--spark-selector: 'b=c' is not"),
        ("--spark-applications", "--spark-applications needs --spark-ledger"),
        ("--spark-prefix a", "--spark-prefix needs --spark-ledger"),
        ("--leader-elect", "--leader-elect needs --leader-lease"),
        ("--leader-lease-duration 0", "--leader-lease-duration: '0'"),
        ("--qps -1", "--qps: '-1'"),
        ("--qps nan", "--qps: 'nan'"),
        ("--burst 0", "--burst: '0'"),
        ("--disabled-controllers spark", "--disabled-controllers: 'spark' is not one of"),
        ("--webhook-address 127.0.0.1:1", "--webhook-address needs --webhook-cert"),
        ("--webhook-cert a.crt", "--webhook-cert needs --webhook-key"),
        ("--webhook-cert gone.crt --webhook-key a.key", "--webhook-cert: gone.crt cannot be read"),
        ("--webhook-cert a.crt --webhook-key ca.key", "--webhook-cert: a.crt and ca.key are not"),
        ("--webhook-cert a.crt --webhook-key locked.key", "--webhook-key: locked.key is encrypted"),
        ("--metrics-cert a.crt --metrics-key gone.key", "--metrics-key: gone.key cannot be read"),
        ("--metrics-client-ca ca.crt", "--metrics-client-ca needs --metrics-cert"),
        ("--metrics-cert a.crt --metrics-key a.key --metrics-client-ca=", "--metrics-client-ca is empty"),
        ("--metrics-cert a.crt --metrics-key a.key --metrics-client-ca a.key", "--metrics-client-ca: a.key holds no"),
    ],
)
def test_a_bad_flag_gets_one_line(capsys, flags, message):
    assert main([*flags.split(), "--kubeconfig=none"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(message)


def test_the_pause_doubles_from_two_seconds_to_two_minutes():
    back_off = BackOff("test", "Testing")
    error = SteadyStateError("broken")
    assert [back_off.failed(error) for number in range(8)] == [2, 4, 8, 16, 32, 64, 120, 120]
    back_off.reset()
    assert back_off.failed(error) == 2
