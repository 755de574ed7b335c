"""What VLAgent, VLCluster, VLogs, VTSingle and VTCluster give."""

import pytest

from tests.support.stack import parent, stack
from tests.support.stack_children import WRITE, Given, mounts, names, parent_of, ports, reference

CLAIM = {"volumeClaimTemplate": {"spec": {"resources": {"requests": {"storage": "4G"}}}}}
COLLECTOR = {"k8sCollector": {"enabled": True}}
SYSLOG = {"tcpListeners": [{"listenPort": 514, "tlsConfig": {"certSecret": reference("cert")}}]}
CLUSTERS = [("VLCluster", "vl", "vl", 9491), ("VTCluster", "vt", "", 10491)]


def running(**containers):
    return {"running": lambda namespace, selector: containers}


@pytest.mark.parametrize(
    ("kind", "image", "folder"),
    [
        ("VTSingle", "victoria-traces:v0.10.0", "/victoria-traces-data"),
        ("VLogs", "victoria-logs:v1.52.0", "/victoria-metrics-data"),
    ],
)
def test_a_single_database_never_owns_its_claim(kind, image, folder):
    spec = {"storage": CLAIM["volumeClaimTemplate"]["spec"], "removePvcAfterDelete": True, "retentionPeriod": "9d"}

    given = Given(kind, spec)

    assert (given.main()["name"], given.main()["image"]) == (kind.lower(), f"victoriametrics/{image}")
    assert given.flags()[1:] == ["-retentionPeriod=9d", f"-storageDataPath={folder}"]
    assert (mounts(given.main()), given.workload()["spec"]["strategy"]) == ([f"data:{folder}"], {"type": "Recreate"})
    assert "ownerReferences" not in given[f"PersistentVolumeClaim/{kind.lower()}-a"]["metadata"]
    assert given.warned_fields == ["spec.removePvcAfterDelete"]


def test_a_running_vlogs_keeps_its_tag_and_gets_no_hook():
    old = {"name": "vlogs", "image": "victoriametrics/victoria-logs:v1.17.0-victorialogs"}

    container = Given("VLogs", platform=running(vlogs=old)).main()

    assert (container["image"], "lifecycle" in container) == (old["image"], False)
    assert "lifecycle" in Given("VLogs").main()


def test_each_family_of_programs_has_its_own_version():
    versions = {"metrics_version": "v1.151.0", "logs_version": "v1.53.0", "traces_version": "v0.11.0"}
    balancer = {"requestsLoadBalancer": {"enabled": True}}

    def tags(kind, spec):
        given = Given(kind, spec, **versions)
        return [given.main(each.program)["image"].partition(":")[2] for each in given.children.workloads]

    assert tags("VLCluster", {**balancer, "vlstorage": {}, "vlselect": {}}) == ["v1.151.0", "v1.53.0", "v1.53.0"]
    assert tags("VTCluster", {**balancer, "storage": {}}) == ["v1.151.0", "v0.11.0"]
    assert tags("VTCluster", {**balancer, "storage": {}, "clusterVersion": "v0.12.0"}) == ["v1.151.0", "v0.12.0"]
    assert tags("VLAgent", {}) + tags("VTSingle", {}) == ["v1.53.0", "v0.11.0"]


@pytest.mark.parametrize(("kind", "prefix", "section", "port"), CLUSTERS)
def test_a_cluster_lists_its_storage_nodes_and_rolls_out_in_order(kind, prefix, section, port):
    storage = {"replicaCount": 2, "maintenanceInsertNodeIDs": [0], "storage": CLAIM, "futureRetention": "3d"}
    sections = {"insert": {}, "select": {"extraStorageNodes": [{"addr": "old:1"}]}, "storage": storage}

    given = Given(kind, {section + role: spec for role, spec in sections.items()})

    first, second = (f"{prefix}storage-a-{number}.{prefix}storage-a.mon:{port}" for number in range(2))
    assert [(each.program[2:], each.stage, each.manifest["kind"]) for each in given.children.workloads] == [
        ("storage", 1, "StatefulSet"),
        ("select", 2, "Deployment"),
        ("insert", 3, "Deployment"),
    ]
    assert given.flags() == [
        "-futureRetention=3d",
        f"-httpListenAddr=:{port}",
        f"-storageDataPath=/{prefix}storage-data",
    ]
    assert mounts(given.main()) == [f"{prefix}storage-db:/{prefix}storage-data"]
    assert given.flags("", f"{prefix}select")[1:] == [
        "-internalinsert.disable=true",
        f"-storageNode={first},{second},old:1",
    ]
    assert given.flags("", f"{prefix}insert")[1:] == ["-internalselect.disable=true", f"-storageNode={second}"]
    addresses = [given[f"Service/{prefix}{role}-a"]["spec"].get("clusterIP") for role in sections]
    assert addresses == [None, "None", "None"]
    assert given[f"ServiceAccount/{prefix}cluster-a"]["metadata"]["labels"]["app.kubernetes.io/part-of"] == kind.lower()


@pytest.mark.parametrize(("kind", "prefix", "section", "port"), CLUSTERS)
def test_a_balancer_needs_no_storage_and_a_select_without_any_is_warned_of(kind, prefix, section, port):
    given = Given(kind, {"requestsLoadBalancer": {"enabled": True}, f"{section}select": {"port": "81"}})

    [document] = given.children.configuration.documents
    assert [(each["src_paths"], each["url_prefix"]) for each in document.data["unauthorized_user"]["url_map"]] == [
        (["/insert/.*", "/internal/insert"], f"http://{prefix}insertinternal-a.mon.svc:{port - 10}"),
        ([".*"], f"http://{prefix}selectinternal-a.mon.svc:81"),
    ]
    public = given[f"Service/{prefix}select-a"]["spec"]
    assert (ports(public), public["selector"]) == (
        "http:81/TCP>8427",
        given.workload()["spec"]["selector"]["matchLabels"],
    )
    assert given.warned_fields == [f"spec.{section}select"]


def test_a_select_that_is_given_an_address_sends_nothing_to_unready_pods():
    given = Given("VLCluster", {"vlselect": {"serviceSpec": {"useAsDefault": True, "spec": {"type": "LoadBalancer"}}}})

    assert not given["Service/vlselect-a"]["spec"].keys() & {"clusterIP", "publishNotReadyAddresses"}


def test_the_flags_of_a_vtclusters_balancer_keep_the_order_that_runs():
    extra = {"responseTimeout": "1m", "idleConnTimeout": "2m"}
    spec = {"requestsLoadBalancer": {"enabled": True, "spec": {"logLevel": "WARN", "extraArgs": extra}}}
    ours = Given("VTCluster", spec).flags()
    theirs = [*ours[:-2], "-responseTimeout=1m", "-idleConnTimeout=2m"]

    assert ours[2:] == ["-loggerLevel=WARN", "-httpListenAddr=:8427", "-idleConnTimeout=2m", "-responseTimeout=1m"]
    assert Given("VTCluster", spec, platform=running(vmauth={"args": theirs})).flags() == theirs
    assert Given("VTCluster", spec, platform=running(vmauth={"args": theirs[1:]})).flags() == ours


@pytest.mark.parametrize("is_balanced", [True, False])
def test_syslog_reaches_a_vlinsert_unless_it_is_behind_the_balancer(is_balanced):
    balancer = {"enabled": True, "disableInsertBalancing": not is_balanced}

    given = Given("VLCluster", {"requestsLoadBalancer": balancer, "vlstorage": {}, "vlinsert": {"syslogSpec": SYSLOG}})

    assert ("syslog" in ports(given["Service/vlinsert-a"]["spec"])) is not is_balanced
    assert bool(given.flags("-syslog", "vlinsert")) is not is_balanced
    assert given.warned_fields == ["spec.vlinsert.syslogSpec"] * is_balanced


def test_an_agent_mounts_the_secrets_of_its_remote_writes_and_reads_only_a_client_id():
    oauth2 = {
        "clientIDSecret": reference("user"),
        "clientSecretFile": "/s",
        "tokenURL": "http://t",
        "scopes": ["a", "b"],
    }
    writes = [
        {"url": "http://a", "basicAuth": {"username": reference("u", "not.there")}, "headers": ["A: it's", "B: c"]},
        {"url": "http://b", "oauth2": {**oauth2, "endpointParams": {"z": "a&b", "a": "c"}}},
        {
            "url": "http://c",
            "tlsConfig": {"certFile": "/c", "keySecretKeyRef": reference("key"), "insecureSkipVerify": True},
        },
    ]

    given = Given("VLAgent", {"remoteWrite": writes, "syslogSpec": SYSLOG, "rollingUpdateStrategy": "RollingUpdate"})

    assets = "/etc/vl/remote-write-assets"
    assert [each.removeprefix("-remoteWrite.") for each in given.flags("-remoteWrite.")] == [
        f"basicAuth.usernameFile={assets}/not.there/u,,",
        r"headers='A: it\'s^^B: c','',''",
        "oauth2.clientID=,mon-user,",
        "oauth2.clientSecretFile=,/s,",
        r"""oauth2.endpointParams=,'{"a":"c","z":"a\u0026b"}',""",
        "oauth2.scopes=,a;b,",
        "oauth2.tokenUrl=,http://t,",
        "tlsCertFile=,,/c",
        "tlsInsecureSkipVerify=false,false,true",
        f"tlsKeyFile=,,{assets}/login/key",
        "url=http://a,http://b,http://c",
    ]
    assert mounts(given.main()) == [
        "tmp-data:/vlagent-data",
        "secret-tls-login:/etc/vl/tls-server-secrets/login",
        f"not-there:{assets}/not.there",
        f"login:{assets}/login",
    ]
    assert given.workload()["spec"]["podManagementPolicy"] == "Parallel"
    assert given.names("Secret", "Role", "VMPodScrape", "VMServiceScrape") == ["VMPodScrape/vlagent-a"]


@pytest.mark.parametrize(
    ("limits", "storage", "common", "expected"),
    [
        ([None, None], None, None, []),
        ([None, None], CLAIM, None, ["2000000000"]),
        ([None, None], CLAIM, "3GB", ["3GB"]),
        (["1GB", None], CLAIM, "3GB", ["1GB,2000000000"]),
        (["1GB", None], None, None, ["1GB,"]),
        (["3GB", "3GB"], None, "3GB", ["3GB,3GB"]),
    ],
)
def test_the_limit_of_an_agents_queue(limits, storage, common, expected):
    writes = [{**WRITE, "maxDiskUsage": limit} for limit in limits]

    given = Given(
        "VLAgent", {"remoteWrite": writes, "storage": storage, "remoteWriteSettings": {"maxDiskUsagePerURL": common}}
    )

    assert [each.partition("=")[2] for each in given.flags("-remoteWrite.maxDisk")] == expected


def test_an_agent_with_its_own_data_path_gets_no_volume_and_a_warning():
    given = Given("VLAgent", {"tmpDataPath": "/own", "storage": CLAIM})

    assert (given.flags("-tmp"), mounts(given.main()), given.warned_fields) == (
        ["-tmpDataPath=/own"],
        [],
        ["spec.storage"],
    )
    assert "volumeClaimTemplates" not in given.workload()["spec"]


def test_a_collector_reads_the_nodes_as_root_and_has_a_cluster_role():
    collector = {"enabled": True, "msgFields": ["a", "b"], "includePodLabels": False, "includeNodeLabels": True}
    spec = {"useStrictSecurity": True, "disableAutomountServiceAccountToken": True, "useLegacyNaming": True}

    given = Given("VLAgent", {**spec, "k8sCollector": collector, "podDisruptionBudget": {"minAvailable": 1}})

    assert given.names("DaemonSet", "StatefulSet", "PodDisruptionBudget", "Role") == ["DaemonSet/a"]
    assert [each.removeprefix("-kubernetesCollector") for each in given.flags("-kubernetes")] == [
        "",
        ".includeNodeLabels",
        ".includePodLabels=false",
        ".msgField=a,b",
    ]
    assert (
        names(given.pod()["volumes"]) == names(given.main()["volumeMounts"]) == "varlog varlib tmp-data kube-api-access"
    )
    assert mounts(given.main())[:3] == ["varlog:/var/log:ro", "varlib:/var/lib:ro", "tmp-data:/var/lib/vlagent-data"]
    assert "runAs" not in str(given.pod())
    [rule] = given.objects["ClusterRole//monitoring:mon:vlagent-a"]["rules"]
    assert (rule["resources"], given.warnings) == (["nodes", "pods", "namespaces"], [])


def test_a_collector_with_another_path_brings_its_own_volumes():
    given = Given("VLAgent", {"k8sCollector": {"enabled": True, "logsPath": "/logs"}})

    assert ("-kubernetesCollector.logsPath=/logs" in given.flags(), names(given.pod()["volumes"])) == (True, "tmp-data")


@pytest.mark.parametrize("trusted", [None, [], ["other"]])
def test_a_collector_is_refused_outside_the_trusted_namespaces_even_if_it_skips_validation(trusted):
    skipping = {"annotations": {"operator.victoriametrics.com/skip-validation": "true"}}

    given = Given("VLAgent", COLLECTOR, metadata=skipping, trusted_namespaces=trusted)

    assert (given.faults, given.children.configuration.lacks_trust) == (["spec.k8sCollector.enabled"], True)


def test_a_collector_is_warned_of_a_shared_queue_and_of_missing_rights():
    beside_another = Given("VLAgent", COLLECTOR, [parent_of("VLAgent", COLLECTOR, "shop/b")])
    confined = Given("VLAgent", COLLECTOR, namespaces=["mon"])

    assert "shares /var/lib/vlagent-data with the VLAgent shop/b" in beside_another.warnings[0]
    assert ("has no right to read pods" in confined.warnings[0], confined.names("ClusterRole")) == (True, [])


def test_a_remote_write_cannot_mount_the_token_of_the_runs_own_account():
    platform = {"own_account": lambda: ("mon", "controller"), "token_account": lambda namespace, name: "controller"}

    given = Given("VLAgent", {"remoteWrite": [{**WRITE, "bearerTokenSecret": reference("token")}]}, platform=platform)

    assert given.faults == ["spec.remoteWrite[0].bearerTokenSecret.name"]


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        ("VTSingle", {"extraArgs": {"retentionPeriod": "soon"}}, "spec.extraArgs.retentionPeriod"),
        ("VLCluster", {"vlstorage": {"extraArgs": {"tls": "maybe"}}}, "spec.vlstorage.extraArgs.tls"),
    ],
)
def test_a_flag_whose_value_would_stop_the_program_fails_its_parent(kind, spec, field):
    assert [row["field"] for row in stack([parent(kind, spec)])["problems"]] == [field]
