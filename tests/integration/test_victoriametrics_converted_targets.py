"""A converted object gives the real vmagent the targets and labels that the real Prometheus has for its source.

Prometheus gets jobs that say what its operator makes of the sources. Every target is on loopback.
"""

import json
from contextlib import suppress

import urllib3

from ansible_collections.steadystate.k8s.plugins.filter.to_victoriametrics import FilterModule
from tests.support.exposition import HTTP
from tests.support.programs import needs_programs, path_of
from tests.support.prometheus import source
from tests.support.scraping import needs_prometheus
from tests.support.stack import generated, parent
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually, free_port, spawn, stop

pytestmark = [needs_programs, needs_prometheus]
convert = FilterModule().filters()["to_victoriametrics"]
PODS = {"empty": {"scrape": ""}, "filled": {"scrape": "yes"}, "bare": {}}
SELECTORS = {
    "equal": {"matchLabels": {"scrape": ""}},
    "among": {"matchExpressions": [{"key": "scrape", "operator": "In", "values": ["", "yes"]}]},
    "not-among": {"matchExpressions": [{"key": "scrape", "operator": "NotIn", "values": [""]}]},
}
PROBE_RULES = [
    {"sourceLabels": ["instance"], "regex": "https://(.*)", "targetLabel": "site"},
    {"sourceLabels": ["site"], "targetLabel": "instance"},
    {"sourceLabels": ["job"], "targetLabel": "job", "replacement": "$1-of-shop"},
    {"sourceLabels": ["site"], "regex": "null", "action": "drop"},
]


def copy(label, target):
    return {"source_labels": [label], "target_label": target}


def put(target, value):
    return {"target_label": target, "replacement": value}


def sources(namespace, address):
    def of(kind, name, spec):
        return {**source(kind, namespace, name), "spec": spec}

    static = {"static": ["https://a.example", "https://null"], "relabelingConfigs": PROBE_RULES}
    endpoints = [{"port": "metrics"}]
    return [
        *(
            of("PodMonitor", name, {"selector": each, "podMetricsEndpoints": endpoints})
            for name, each in SELECTORS.items()
        ),
        of("ScrapeConfig", "named", {"jobName": "nas", "staticConfigs": [{"targets": [address]}]}),
        of("Probe", "plain", {"prober": {"url": address}, "targets": {"staticConfig": {"static": ["b.example"]}}}),
        of("Probe", "ruled", {"jobName": "doors", "prober": {"url": address}, "targets": {"staticConfig": static}}),
    ]


def jobs_of_prometheus(namespace, address):
    pod = "__meta_kubernetes_pod"
    discovered = []  # Debian builds it without the discovery of pods, so it is given what that would find.
    for name, labels in PODS.items():
        found = {"__meta_kubernetes_namespace": namespace, f"{pod}_name": name, f"{pod}_container_name": "main"}
        for key, value in labels.items():
            found.update({f"{pod}_label_{key}": value, f"{pod}_labelpresent_{key}": "true"})
        discovered.append({"targets": [address], "labels": found})

    def of_pods(name, action, values):
        selecting = {"action": action, "source_labels": [f"{pod}_label_scrape", f"{pod}_labelpresent_scrape"]}
        rules = [{**selecting, "regex": f"({values});true"}, copy("__meta_kubernetes_namespace", "namespace")]
        rules += [copy(f"{pod}_container_name", "container"), copy(f"{pod}_name", "pod"), put("endpoint", "metrics")]
        return {"job_name": f"{namespace}/{name}", "static_configs": discovered, "relabel_configs": rules}

    def of_probe(name, targets, first=(), last=()):
        rules = [copy("__address__", "__param_target"), copy("__param_target", "instance"), put("__address__", address)]
        return {
            "job_name": f"probe/{namespace}/{name}",
            "metrics_path": "/probe",
            "static_configs": [{"targets": targets, "labels": {"namespace": namespace}}],
            "relabel_configs": [*first, *rules, *last],
        }

    own = [
        {**copy("instance", "site"), "regex": "https://(.*)"},
        copy("site", "instance"),
        {**copy("job", "job"), "replacement": "$1-of-shop"},
        {"source_labels": ["site"], "regex": "(null)", "action": "drop"},
    ]
    return [
        *(of_pods(*each) for each in (("equal", "keep", ""), ("among", "keep", "|yes"), ("not-among", "drop", ""))),
        {"job_name": "named", "static_configs": [{"targets": [address]}], "relabel_configs": [put("job", "nas")]},
        of_probe("plain", ["b.example"]),
        of_probe("ruled", ["https://a.example", "https://null"], [put("job", "doors")], own),
    ]


def targets_of(listen, jobs):
    with suppress(urllib3.exceptions.HTTPError, ValueError):
        found = json.loads(HTTP.request("GET", f"http://{listen}/api/v1/targets").data)["data"]["activeTargets"]
        if len({each["scrapePool"] for each in found}) == jobs:
            return sorted((sorted(each["labels"].items()), each["scrapeUrl"]) for each in found)
    return None


def test_vmagent_has_the_targets_and_labels_of_prometheus(plane, cluster, namespace, tmp_path):
    port = free_port()
    address = f"127.0.0.1:{port}"
    cluster.account(namespace, "default")
    for name, labels in PODS.items():
        pod = ref("v1", "Pod", name, namespace)
        container = {"name": "main", "image": "web", "ports": [{"name": "metrics", "containerPort": port}]}
        cluster.create({**pod, "metadata": {**pod["metadata"], "labels": labels}, "spec": {"containers": [container]}})
        cluster.patch(pod, {"status": {"phase": "Running", "podIP": "127.0.0.1"}}, subresource="status")
    token = cluster.account(
        namespace, "reader", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list", "watch"]}]
    )
    authority = str(plane.authority.cert)
    jobs = jobs_of_prometheus(namespace, address)
    agent = parent(
        "VMAgent",
        {
            "apiServerConfig": {"host": plane.url, "bearerToken": token, "tlsConfig": {"caFile": authority}},
            "externalLabelName": "",
        },
    )
    configuration = generated([agent, *map(convert, sources(namespace, address))])
    assert configuration.all_problems == []
    (tmp_path / "vmagent.yaml").write_text(configuration.documents[0].text)
    (tmp_path / "prometheus.json").write_text(json.dumps({"scrape_configs": jobs}))
    ours, theirs = (f"127.0.0.1:{free_port()}" for _ in range(2))
    commands = [
        [
            *(path_of("vmagent"), f"-promscrape.config={tmp_path}/vmagent.yaml", f"-httpListenAddr={ours}"),
            *(f"-remoteWrite.url=http://{address}", f"-remoteWrite.tmpDataPath={tmp_path}/queue"),
            "-promscrape.kubernetesSDCheckInterval=1s",
        ],
        [
            "prometheus",
            f"--config.file={tmp_path}/prometheus.json",
            f"--storage.tsdb.path={tmp_path}/tsdb",
            f"--web.listen-address={theirs}",
        ],
    ]

    processes = [spawn(command, tmp_path / "log") for command in commands]
    try:
        expected = eventually(lambda: targets_of(theirs, len(jobs)), "Prometheus to find each job's targets")
        found = eventually(lambda: targets_of(ours, len(jobs)), "vmagent to find each job's targets")
    finally:
        for process in processes:
            stop(process)

    assert found == expected
    labels = [dict(pairs) for pairs, url in found]
    assert sorted((each["job"].rpartition("/")[2], each.get("pod", each["instance"])) for each in labels) == [
        *(("among", "empty"), ("among", "filled"), ("doors-of-shop", "a.example"), ("equal", "empty")),
        *(("nas", address), ("not-among", "bare"), ("not-among", "filled"), ("plain", "b.example")),
    ]
