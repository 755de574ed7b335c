"""Which pods of a StatefulSet go next."""

from datetime import datetime, timezone
from random import Random

import pytest

from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.controller import (
    progress,
    secret_masking,
)

NOW = datetime(2030, 1, 1, 0, 1, tzinfo=timezone.utc)


def stateful_set(replicas, **spec):
    return {
        "kind": "StatefulSet",
        "metadata": {"name": "db", "generation": 1},
        "spec": {"replicas": replicas, "serviceName": "db", "template": {"spec": {}}, "minReadySeconds": 30, **spec},
        "status": {"updateRevision": "new", "observedGeneration": 1},
    }


def pod(ordinal, letter):
    """Capitals are outdated. A is available, Y ready but too young, B broken and T terminating."""
    since = "2030-01-01T00:00:59Z" if letter in "yY" else "2030-01-01T00:00:00Z"
    ready = {"type": "Ready", "status": str(letter not in "bB"), "lastTransitionTime": since}
    metadata = {"name": f"db-{ordinal}", "labels": {"controller-revision-hash": "old" if letter.isupper() else "new"}}
    return {
        "metadata": {**metadata, **({"deletionTimestamp": since} if letter in "tT" else {})},
        "spec": {"subdomain": "db"},
        "status": {"phase": "Running", "conditions": [ready]},
    }


def going(letters, allowed, **spec):
    pods = [pod(ordinal, letter) for ordinal, letter in enumerate(letters) if letter != "-"]
    chosen = progress.next_to_replace(stateful_set(len(letters), **spec), pods, allowed, NOW)
    return [int(each["metadata"]["name"][3:]) for each in chosen]


@pytest.mark.parametrize(
    ("letters", "allowed", "expected"),
    [
        ("AAA", 1, [0]),
        ("aAA", 1, [1]),
        ("aaa", 1, []),
        ("AAB", 1, [2]),
        ("ABB", 1, [1, 2]),
        ("AAB", 2, [2, 0]),
        ("bAA", 1, []),
        ("yAA", 1, []),
        ("TAA", 1, []),
        ("AYY", 1, [1]),
        ("-AB", 3, []),
        ("AAAAA", "50%", [0, 1]),
        ("AAA", "10%", [0]),
        ("AAA", "100%", [0, 1, 2]),
    ],
)
def test_the_next_pods(letters, allowed, expected):
    assert going(letters, allowed) == expected


def test_a_broken_pod_that_keeps_the_next_from_being_created_goes():
    assert going("B--", 1, podManagementPolicy="OrderedReady") == [0]


@pytest.mark.parametrize("spec", [{"serviceName": "other"}, {"volumeClaimTemplates": [{"metadata": {"name": "data"}}]}])
def test_a_pod_with_another_subdomain_or_other_claims_is_outdated(spec):
    assert going("aa", 1, **spec) == [0]


@pytest.mark.parametrize("seed", range(200))
def test_no_serving_pod_goes_beyond_the_allowance(seed):
    random = Random(seed)
    letters, allowed = random.choices("AAAaaYyBbTt", k=random.randint(1, 8)), random.randint(1, 3)

    chosen = going(letters, allowed)

    assert all(letters[ordinal] in "AYB" for ordinal in chosen)
    down = {ordinal for ordinal, letter in enumerate(letters) if letter in "BbTt"}
    assert len(down | set(chosen)) <= max(allowed, len(down))
    assert chosen or set(letters) & set("ybtT") or not set(letters) & set("AYB")


@pytest.mark.parametrize(
    "line",
    [
        "- -remoteWrite.basicAuth.username={}",
        "- -notifier.oauth2.clientID={}",
        "- -license={}",
        "- -metricsAuthKey={}",
        "- --datasource.headers={}",
        "- --reload-url=http://127.0.0.1:8429/-/reload?authKey={}",
        "- -remoteWrite.url=https://{}@store.example",
        "- -remoteWrite.url=https://store.example/write?db=a&api_key={}&b=c",
        "  authKey:\n  - {}",
        '- "X-Api-Key:{}"',
    ],
)
def test_a_credential_is_masked_and_nothing_else(line):
    others = '\n- -remoteWrite.basicAuth.passwordFile=/etc/a\n"key": "a"\n'

    assert secret_masking.MASKING.text(line.format("a:b") + others) == line.format("********") + others


def test_a_containers_variables_and_probes_show_no_credential():
    headers = [{"name": "Authorization", "value": "leak"}, {"name": "Accept", "value": "shown"}]
    container = {
        "env": [{"name": "SLACK_WEBHOOK_URL", "value": "https://chat.example/leak"}],
        "readinessProbe": {"httpGet": {"httpHeaders": headers}},
    }
    workload = {"apiVersion": "apps/v1", "spec": {"template": {"spec": {"containers": [container]}}}}

    text = str(secret_masking.MASKING.manifest(workload, None, ""))

    assert ("leak" in text, "shown" in text, "leak" in str(workload)) == (False, True, True)
