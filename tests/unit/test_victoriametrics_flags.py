"""The flags, ports and files of each program."""

import gzip

import pytest

from tests.support import pem
from tests.support.stack import custom, files_of, secret, static_scrape, vmrule
from tests.support.stack_children import WRITE, Given, mounts, names, parent_of, ports, reference, selector

RULES = [{"interval": "1m", "outputs": ["min"]}]
RELABEL = [{"action": "drop", "sourceLabels": ["a"]}]
TRUST = secret("mon/trust", {"ca": pem.certificate(), "id": "client", "empty": ""}, "ConfigMap")
LICENSE = {"license": {"key": "paid"}}
DOWNSAMPLING = {"rules": [{"periods": [{"offset": "1d", "interval": "1m"}]}], "dedupInterval": "5s"}


def test_vmsingle():
    aggregation = {
        "rules": RULES,
        "dedupInterval": "1s",
        "keepInput": False,
        "dropInput": True,
        "dropInputLabels": ["a", "b"],
    }
    periods = [{"offset": "2d", "interval": "2m"}, {"offset": "3d", "interval": "3m"}]
    spec = {
        "license": {"keyRef": reference("key"), "forceOffline": False, "reloadInterval": "1h"},
        "port": "8428",
        "ingestOnlyMode": False,
        "retentionPeriod": "1y",
        "inlineRelabelConfig": RELABEL,
        "streamAggrConfig": aggregation,
        "downsampling": {**DOWNSAMPLING, "rules": [*DOWNSAMPLING["rules"], {"filter": "up", "periods": periods}]},
        "retentionFilters": [{"filter": "up", "retention": "3d"}],
        "insertPorts": {"graphitePort": "1", "influxPort": "2", "openTSDBPort": "3", "openTSDBHTTPPort": "4"},
    }

    given = Given("VMSingle", spec)

    assert given.flags() == [
        "--graphiteListenAddr=:1",
        "--influxListenAddr=:2",
        "--opentsdbHTTPListenAddr=:4",
        "--opentsdbListenAddr=:3",
        "--streamAggr.dedupInterval=1s",
        "-dedup.minScrapeInterval=5s",
        "-downsampling.period=1d:1m",
        "-downsampling.period=up:2d:2m",
        "-downsampling.period=up:3d:3m",
        "-httpListenAddr=:8428",
        "-license.forceOffline=false",
        "-licenseFile.reloadInterval=1h",
        "-licenseFile=/etc/vm/secrets/login/key",
        "-promscrape.config=/etc/vm/config_out/scrape.yaml",
        "-relabelConfig=/etc/vm/relabeling/relabeling.yaml",
        "-retentionFilter=up:3d",
        "-retentionPeriod=1y",
        "-storageDataPath=/victoria-metrics-data",
        "-streamAggr.config=/etc/vm/stream-aggr/config.yaml",
        "-streamAggr.dedupInterval=1s",
        "-streamAggr.dropInput=true",
        "-streamAggr.dropInputLabels=a,b",
    ]
    expected = (
        "http:8428/TCP graphite-tcp:1/TCP graphite-udp:1/UDP influx-tcp:2/TCP influx-udp:2/UDP "
        "opentsdb-tcp:3/TCP opentsdb-udp:3/UDP opentsdb-http:4/TCP"
    )
    assert ports(given.main()) == ports(given["Service/vmsingle-a"]["spec"]) == expected
    assert {name: list(files_of(given[name])) for name in given.names("Secret", "ConfigMap")} == {
        "ConfigMap/relabelings-assets-vmsingle-a": ["relabeling.yaml"],
        "ConfigMap/stream-aggr-vmsingle-a": ["config.yaml"],
        "Secret/tls-assets-vmsingle-a": [],
        "Secret/vmsingle-a": ["scrape.yaml.gz"],
    }


def test_vlsingle():
    tcp = [
        {"listenPort": 1, "streamFields": '["a","b"]', "tenantID": "1:0"},
        {"listenPort": 2, "tlsConfig": {"certSecret": reference("cert"), "keySecret": reference("key")}},
        {"listenPort": 3, "tlsConfig": {"certFile": "/c", "certSecret": reference("cert", "unused"), "keyFile": "/k"}},
    ]
    udp = [{"listenPort": 1, "compressMethod": "gzip", "ignoreFields": '["it\'s"]', "decolorizeFields": '["d"]'}]
    spec = {
        "retentionMaxDiskSpaceUsageBytes": "1GB",
        "futureRetention": "2d",
        "logNewStreams": True,
        "logIngestedRows": False,
    }

    given = Given("VLSingle", {**spec, **LICENSE, "syslogSpec": {"tcpListeners": tcp, "udpListeners": udp}})

    assert given.flags() == [
        "-futureRetention=2d",
        "-httpListenAddr=:9428",
        "-license=paid",
        "-logNewStreams",
        "-retention.maxDiskSpaceUsageBytes=1GB",
        "-storageDataPath=/victoria-logs-data",
        "-syslog.compressMethod.udp=gzip",
        "-syslog.decolorizeFields.udp='[\"d\"]'",
        "-syslog.ignoreFields.udp='[\"it\\'s\"]'",
        "-syslog.listenAddr.tcp=:1,:2,:3",
        "-syslog.listenAddr.udp=:1",
        "-syslog.streamFields.tcp='[\"a\",\"b\"]','',''",
        "-syslog.tenantID.tcp=1:0,,",
        "-syslog.tls=,true,true",
        "-syslog.tlsCertFile=,/etc/vm/tls-server-secrets/login/cert,/c",
        "-syslog.tlsKeyFile=,/etc/vm/tls-server-secrets/login/key,/k",
    ]
    assert (
        ports(given.main())
        == "http:9428/TCP syslog-tcp-0:1/TCP syslog-tcp-1:2/TCP syslog-tcp-2:3/TCP syslog-udp-0:1/UDP"
    )
    assert mounts(given.main())[1:] == ["secret-tls-login:/etc/vm/tls-server-secrets/login"]


def test_vmcluster():
    storage = {
        "replicaCount": 3,
        "vmInsertPort": "1",
        "maintenanceInsertNodeIDs": [0],
        "maintenanceSelectNodeIDs": [1, 2],
    }
    spec = {
        "retentionPeriod": "2",
        "replicationFactor": 2,
        "clusterVersion": "c",
        "useStrictSecurity": True,
        "imagePullSecrets": [{"name": "top"}],
        "vmstorage": {**storage, "imagePullSecrets": [{"name": "own"}], "useStrictSecurity": False},
        "vmselect": {"replicaCount": 1, "clusterNativeListenPort": "2", "extraStorageNodes": [{"addr": "old:1"}]},
        "vminsert": {"clusterNativeListenPort": "3", "insertPorts": {"openTSDBHTTPPort": "4"}},
        "requestsLoadBalancer": {"enabled": True},
    }

    given = Given("VMCluster", spec, cluster_domain_name="d")

    programs = ("vmclusterlb", "vmstorage", "vmselect", "vminsert")
    assert [given.flags(program=each) for each in programs] == [
        ["-auth.config=/opt/vmauth-config/config.yaml", "-configCheckInterval=30s", "-httpListenAddr=:8427"],
        [
            "-dedup.minScrapeInterval=1ms",
            "-httpListenAddr=:8482",
            "-retentionPeriod=2",
            "-storageDataPath=vmstorage-data",
            "-vminsertAddr=:1",
            "-vmselectAddr=:8401",
        ],
        [
            "-cacheDataPath=/cache",
            "-clusternativeListenAddr=:2",
            "-dedup.minScrapeInterval=1ms",
            "-httpListenAddr=:8481",
            "-replicationFactor=2",
            "-selectNode=vmselect-a-0.vmselect-a.mon.svc.d:8481",
            "-storageNode=vmstorage-a-0.vmstorage-a.mon.svc.d:8401,old:1",
        ],
        [
            "--clusternativeListenAddr=:3",
            "--opentsdbHTTPListenAddr=:4",
            "-httpListenAddr=:8480",
            "-replicationFactor=2",
            "-storageNode=vmstorage-a-1.vmstorage-a.mon.svc.d:1,vmstorage-a-2.vmstorage-a.mon.svc.d:1",
        ],
    ]
    assert [ports(given.main(each)) for each in programs[1:]] == [
        "http:8482/TCP vminsert:1/TCP vmselect:8401/TCP",
        "http:8481/TCP clusternative:2/TCP",
        "http:8480/TCP opentsdb-http:4/TCP clusternative:3/TCP",
    ]
    assert [given.main(each)["image"].partition(":")[2] for each in programs] == ["v1.150.0", "c", "c", "c"]
    assert ["securityContext" in given.pod(each) for each in programs] == [True, False, True, True]
    assert ["terminationMessagePolicy" in given.main(each) for each in programs] == [False, True, True, True]
    assert names(given.pod("vmstorage")["imagePullSecrets"]) == "own top"
    assert list(files_of(given["Secret/vmclusterlb-a"])) == ["config.yaml"]


@pytest.mark.parametrize(
    ("top", "select", "expected"),
    [
        ({"replicationFactor": 1}, {}, []),
        (
            {"replicationFactor": 2},
            {
                "extraArgs": {"globalreplicationFactor": "3", "x.dedup.minScrapeInterval": "1"},
                "image": {"tag": "latest"},
            },
            ["-globalreplicationFactor=3", "-x.dedup.minScrapeInterval=1"],
        ),
        (
            {**LICENSE, "replicationFactor": 2, "downsampling": DOWNSAMPLING},
            {},
            ["-dedup.minScrapeInterval=5s", "-downsampling.period=1d:1m", "-license=paid", "-replicationFactor=2"],
        ),
        ({}, {"replicaCount": 2, "hpa": {}}, []),
        (
            {**LICENSE, "vmstorage": {}, "discovery": {"enabled": True, "interval": "1s", "filter": "f"}},
            {"extraStorageNodes": [{"addr": "old:1"}]},
            [
                "-license=paid",
                "-storageNode.discoveryInterval=1s",
                "-storageNode.filter=f",
                "-storageNode=srv+vmstorage-a.mon:8401,old:1",
            ],
        ),
        (
            {**LICENSE, "vmstorage": {}, "discovery": {"enabled": True, "interval": "1s"}},
            {"discovery": {"enabled": False}},
            ["-license=paid", "-storageNode=vmstorage-a-0.vmstorage-a.mon:8401"],
        ),
    ],
)
def test_the_further_flags_of_vmselect(top, select, expected):
    flags = Given("VMCluster", {**top, "vmselect": select}).flags(program="vmselect")

    assert [each for each in flags if not each.startswith(("-cache", "-http"))] == expected


@pytest.mark.parametrize(
    ("storage", "live", "count"),
    [
        ({}, 5, 1),
        ({"hpa": {"maxReplicas": 9, "minReplicas": 2}, "replicaCount": 3}, 5, 5),
        ({"hpa": {"maxReplicas": 9, "minReplicas": 2}, "replicaCount": 3}, None, 3),
        ({"hpa": {"maxReplicas": 9, "minReplicas": 2}}, None, 2),
        ({"hpa": {"maxReplicas": 9}}, None, 1),
    ],
)
def test_the_number_of_storage_nodes(storage, live, count):
    stateful_set = {**custom("StatefulSet", {"replicas": live}, "mon/vmstorage-a"), "apiVersion": "apps/v1"}

    given = Given("VMCluster", {"vmstorage": storage, "vminsert": {}}, [stateful_set] if live else [])

    nodes = ",".join(f"vmstorage-a-{number}.vmstorage-a.mon:8400" for number in range(count))
    assert given.flags("-storageNode", "vminsert") == [f"-storageNode={nodes}"]


BASIC = {"username": reference("user"), "password": reference("token")}
TLS = {"ca": {"configMap": reference("ca", "trust")}, "certFile": "/own", "cert": {"secret": reference("missing")}}
OAUTH2 = {
    "client_id": {"configMap": reference("id", "trust")},
    "client_secret": reference("key"),
    "token_url": "http://t",
}


def test_each_remote_write_has_its_position_in_the_flags():
    writes = [
        {
            "url": "http://a?x=1,2",
            "basicAuth": BASIC,
            "tlsConfig": {**TLS, "serverName": "s"},
            "headers": ["A: (", "B: 2"],
        },
        {
            "url": "http://b",
            "bearerTokenSecret": reference("token"),
            "tlsConfig": {"insecureSkipVerify": True, "keySecret": reference("key")},
            "aws": {"useSigv4": True, "region": "r"},
            "sendTimeout": "1s",
            "forceVMProto": False,
        },
        {"url": "http://c", "oauth2": {**OAUTH2, "scopes": ["x", "y"], "proxy_url": "p"}, "proxyURL": "http://p"},
    ]

    given = Given("VMAgent", {"remoteWrite": writes}, [TRUST])

    assert [each.removeprefix("-remoteWrite.") for each in given.flags("-remoteWrite.")] == [
        "aws.region=,r,",
        "aws.useSigv4=false,true,false",
        "basicAuth.passwordFile=/etc/vmagent/config/mon_login_token,,",
        'basicAuth.username="mon-user","",""',
        'bearerTokenFile="","/etc/vmagent/config/mon_login_token",""',
        'headers="A: (^^B: 2",,',
        "maxDiskUsagePerURL=1073741824",
        "oauth2.clientID=,,client",
        "oauth2.clientSecretFile=,,/etc/vmagent/config/mon_login_key",
        "oauth2.scopes=,,x;y",
        "oauth2.tokenUrl=,,http://t",
        "proxyURL=,,http://p",
        "sendTimeout=,1s,",
        "tlsCAFile=/etc/vmagent-tls/certs/mon_configmap_trust_ca,,",
        "tlsCertFile=/own,,",
        "tlsInsecureSkipVerify=false,true,false",
        "tlsKeyFile=,/etc/vmagent-tls/certs/mon_login_key,",
        "tlsServerName=s,,",
        "tmpDataPath=/tmp/vmagent-remotewrite-data",
        'url="http://a?x=1,2",http://b,http://c',
    ]
    passwords = files_of(given["Secret/vmagent-a"])
    del passwords["vmagent.yaml.gz"]
    assert passwords == {"mon_login_token": b"mon-token", "mon_login_key": b"mon-key"}
    assert files_of(given["Secret/tls-assets-vmagent-a"]) == {
        "mon_configmap_trust_ca": pem.certificate().strip().encode(),
        "mon_login_key": b"mon-key",
    }
    assert given.warned_fields == ["spec.remoteWrite[2].oauth2.proxy_url"]


def test_a_user_name_stays_text_in_its_flag():
    write = {**WRITE, "basicAuth": {"username": reference("user", "odd")}}

    given = Given("VMAgent", {"remoteWrite": [write]}, [secret("mon/odd", {"user": '$(A)"'})])

    assert given.flags("-remoteWrite.basicAuth") == ['-remoteWrite.basicAuth.username="$$(A)\\""']


def queue(size):
    claim = {"volumeClaimTemplate": {"spec": {"resources": {"requests": {"storage": size}}}}}
    return {"statefulMode": True, "statefulStorage": claim}


@pytest.mark.parametrize(
    ("spec", "first", "expected"),
    [
        (queue("1001"), {}, ["maxDiskUsagePerURL=500"]),
        (queue("1.5G"), {"maxDiskUsage": 7}, ["maxDiskUsagePerURL=7,750000000"]),
        (queue("1.5Gi"), {}, ["maxDiskUsagePerURL=1073741824"]),
        (
            {**queue("1Gi"), "remoteWriteSettings": {"maxDiskUsagePerURL": "1GB", "queues": 4}},
            {"maxDiskUsage": "1GB"},
            ["maxDiskUsagePerURL=1GB,1GB", "queues=4"],
        ),
        ({"remoteWriteSettings": {"queues": 4}}, {"queues": 2}, ["maxDiskUsagePerURL=1073741824", "queues=2,4"]),
        ({}, {"queues": 2}, ["maxDiskUsagePerURL=1073741824", "queues=2,"]),
    ],
)
def test_the_limits_of_the_queues(spec, first, expected):
    given = Given("VMAgent", {**spec, "remoteWrite": [{**WRITE, **first}, WRITE]})

    assert given.flags(("-remoteWrite.max", "-remoteWrite.queues")) == [f"-remoteWrite.{each}" for each in expected]


def test_the_settings_and_the_rules_of_an_agent():
    settings = {
        "flushInterval": "1s",
        "maxBlockSize": 2,
        "showURL": True,
        "useMultiTenantMode": True,
        "tmpDataPath": "/t",
    }
    of_url = {"rules": RULES, "keepInput": True, "ignoreFirstIntervals": 2}
    without_rules = {"keepInput": True, "dedupInterval": "4s", "dropInputLabels": ["a", "b"]}
    spec = {
        "ingestOnlyMode": True,
        "remoteWriteSettings": {**settings, "label": {"b": "1,2", "a": "3"}},
        "inlineRelabelConfig": RELABEL,
        "streamAggrConfig": {"configmap": reference("empty", "trust"), "enableWindows": True},
        "remoteWrite": [
            {**WRITE, "streamAggrConfig": without_rules},
            {**WRITE, "streamAggrConfig": of_url, "urlRelabelConfig": reference("empty", "trust")},
        ],
    }

    given = Given("VMAgent", spec, [TRUST])

    assert given.flags() == [
        "-enableMultitenantHandlers=true",
        "-httpListenAddr=:8429",
        "-remoteWrite.flushInterval=1s",
        '-remoteWrite.label=a=3,"b=1,2"',
        "-remoteWrite.maxBlockSize=2",
        "-remoteWrite.maxDiskUsagePerURL=1073741824",
        "-remoteWrite.relabelConfig=/etc/vm/relabeling/global_relabeling.yaml",
        "-remoteWrite.showURL=true",
        "-remoteWrite.streamAggr.config=,/etc/vm/stream-aggr/RWS_1-CM-STREAM-AGGR-CONF",
        "-remoteWrite.streamAggr.dedupInterval=4s,",
        "-remoteWrite.streamAggr.dropInputLabels=a^^b,",
        "-remoteWrite.streamAggr.ignoreFirstIntervals=0,2",
        "-remoteWrite.streamAggr.keepInput=false,true",
        "-remoteWrite.tmpDataPath=/t",
        "-remoteWrite.url=http://store,http://store",
        "-remoteWrite.urlRelabelConfig=,/etc/vm/relabeling/url_relabeling-1.yaml",
        "-streamAggr.config=/etc/vm/stream-aggr/global_aggregation.yaml",
        "-streamAggr.enableWindows=true",
    ]
    assert mounts(given.main())[0] == "persistent-queue-data:/tmp/vmagent-remotewrite-data"
    assert {
        name: {k: bool(v) for k, v in given[name]["data"].items()} for name in given.names("ConfigMap", "Secret")
    } == {
        "ConfigMap/relabelings-assets-vmagent-a": {"global_relabeling.yaml": True, "url_relabeling-1.yaml": False},
        "ConfigMap/stream-aggr-vmagent-a": {"global_aggregation.yaml": False, "RWS_1-CM-STREAM-AGGR-CONF": True},
    }


@pytest.mark.parametrize(
    ("write", "volumes", "mounted", "secrets"),
    [
        ({"basicAuth": {"username": reference("user")}}, "", "", ""),
        ({"basicAuth": BASIC}, "config-out config", "config", "tls-assets-vmagent-a vmagent-a"),
        ({"tlsConfig": {"ca": TLS["ca"]}}, "tls-assets", "tls-assets", "tls-assets-vmagent-a"),
        (
            {"tlsConfig": {"keySecret": reference("key")}},
            "tls-assets config-out config",
            "tls-assets config",
            "tls-assets-vmagent-a vmagent-a",
        ),
    ],
)
def test_an_agent_that_only_ingests_has_the_files_that_its_flags_name(write, volumes, mounted, secrets):
    given = Given("VMAgent", {"ingestOnlyMode": True, "remoteWrite": [{**WRITE, **write}]}, [TRUST])

    assert (names(given.pod()["volumes"][1:]), names(given.main()["volumeMounts"][1:])) == (volumes, mounted)
    assert given.names("Secret") == [f"Secret/{name}" for name in secrets.split()]
    if "config" in volumes:
        assert gzip.decompress(files_of(given["Secret/vmagent-a"])["vmagent.yaml.gz"]) == b""


def test_a_missing_reference_fails_the_parent_with_its_field():
    writes = [
        WRITE,
        {**WRITE, "basicAuth": {"password": reference("x", "absent")}, "tlsConfig": {"keySecret": reference("x")}},
    ]

    assert Given("VMAgent", {"remoteWrite": writes}).faults == [
        "spec.remoteWrite[1].tlsConfig.keySecret",
        "spec.remoteWrite[1].basicAuth.password",
    ]


def test_shards():
    spec = {
        "shardCount": 2,
        "replicaCount": 3,
        "podDisruptionBudget": {"minAvailable": 1},
        "podMetadata": {"labels": {"of-%SHARD_NUM%": "%SHARD_NUM%"}},
        "extraArgs": {"promscrape.cluster.memberNum": "9", "tlsKeyFile": "%SHARD_NUM%"},
    }

    given = Given("VMAgent", spec)

    labels = {**selector("vmagent"), "shard-num": "1"}
    shard = given["Deployment/vmagent-a-1"]["spec"]
    assert given.names("Deployment", "PodDisruptionBudget", "Service") == [
        *(f"{kind}/vmagent-a-{number}" for kind in ("Deployment", "PodDisruptionBudget") for number in (0, 1)),
        "Service/vmagent-a",
    ]
    assert shard["selector"] == given["PodDisruptionBudget/vmagent-a-1"]["spec"]["selector"] == {"matchLabels": labels}
    assert shard["template"]["metadata"]["labels"] == {**labels, "of-1": "1"}
    arguments = shard["template"]["spec"]["containers"][0]["args"]
    last = ["-tlsKeyFile=1", "-promscrape.cluster.membersCount=2", "-promscrape.cluster.memberNum=1"]
    assert (arguments[-3:], "-promscrape.cluster.memberNum=9" in arguments) == (last, False)
    assert Given("VMAgent", {"shardCount": 2, "ingestOnlyMode": True}).flags("-promscrape") == []
    text = "app.kubernetes.io/component=monitoring,app.kubernetes.io/instance=a,app.kubernetes.io/name=vmagent"
    text += ",managed-by=vm-operator"
    assert given.children.status == {"shards": 2, "replicas": 3, "selector": text}
    assert Given("VMAgent").children.status == {"shards": 1, "replicas": 0, "selector": text}


@pytest.mark.parametrize(
    ("config_maps", "expected"),
    [
        (
            [],
            [f"--{flag}/sc-raw-{n}" for n in (1, 2) for flag in ("watched-dir=/etc/vm", "target-dir=/etc/vm/sc-files")],
        ),
        (
            ["c"],
            [
                "--watched-dir=/etc/vm/configs/c,/etc/vm/sc-raw-1,/etc/vm/sc-raw-2",
                "--target-dir=,/etc/vm/sc-files/sc-raw-1,/etc/vm/sc-files/sc-raw-2",
            ],
        ),
    ],
)
def test_jobs_that_overflow_are_unpacked_by_the_sidecar(config_maps, expected):
    scrapes = [static_scrape(f"mon/{name}", targets=[str(base**400)]) for base, name in zip((11, 13, 17), "abc")]
    spec = {"selectAllByDefault": True, "disableSelfServiceScrape": True, "configMaps": config_maps}

    given = Given("VMAgent", spec, scrapes, config_data_budget_bytes=500)

    assert given.sidecar["args"][4:] == ["--webhook-method=POST", *expected]
    parts = ["sc-raw-1:/etc/vm/sc-raw-1:ro", "sc-raw-2:/etc/vm/sc-raw-2:ro"]
    assert mounts(given.sidecar)[-3:] == ["sc-files-out:/etc/vm/sc-files", *parts]
    assert "sc-files-out:/etc/vm/sc-files:ro" in mounts(given.main())
    assert given.pod()["volumes"][-1] == {"name": "sc-raw-2", "secret": {"secretName": "vmagent-a-sc-2"}}
    part = given["Secret/vmagent-a-sc-2"]
    assert part["metadata"]["labels"]["operator.victoriametrics.com/scrape-config-extra"] == "vmagent-a"
    assert b"staticScrape/mon/c/0" in gzip.decompress(files_of(part)["jobs.yaml"])


def test_vmalert():
    spec = {
        "datasource": {"url": "http://a?x=1,2", "basicAuth": BASIC, "tlsConfig": TLS, "headers": ["A: 1", "B: 2"]},
        "remoteWrite": {"url": "http://b", "oauth2": OAUTH2, "concurrency": 2, "maxQueueSize": 3},
        "remoteRead": {
            "url": "http://c",
            "bearerTokenSecret": reference("token"),
            "bearerTokenFile": "/t",
            "lookback": "1h",
        },
        "notifier": {"url": "http://last", "bearerTokenFile": "/t", "headers": ["A: 1,2"]},
        "notifiers": [{"url": "http://first", "basicAuth": {**BASIC, "password_file": "/p"}}],
        "evaluationInterval": "1m",
        "externalLabels": {"b": "1,2", "a": "3"},
        "rulePath": ["/r/*"],
    }

    given = Given("VMAlert", spec, [TRUST])

    assert given.flags() == [
        "--datasource.headers=A: 1^^B: 2",
        "-datasource.basicAuth.passwordFile=/etc/vmalert/remote_secrets/mon_login_token",
        "-datasource.basicAuth.username=mon-user",
        "-datasource.tlsCAFile=/etc/vmalert-tls/certs/mon_configmap_trust_ca",
        "-datasource.tlsCertFile=/own",
        "-datasource.url=http://a?x=1,2",
        "-evaluationInterval=1m",
        '-external.label="b=1,2"',
        "-external.label=a=3",
        "-httpListenAddr=:8080",
        "-notifier.basicAuth.passwordFile=/p,",
        '-notifier.basicAuth.username="mon-user",""',
        "-notifier.bearerTokenFile=,/t",
        '-notifier.headers=,"A: 1,2"',
        "-notifier.url=http://first,http://last",
        "-remoteRead.bearerTokenFile=/etc/vmalert/remote_secrets/mon_login_token",
        "-remoteRead.lookback=1h",
        "-remoteRead.url=http://c",
        "-remoteWrite.concurrency=2",
        "-remoteWrite.maxQueueSize=3",
        "-remoteWrite.oauth2.clientID=client",
        "-remoteWrite.oauth2.clientSecretFile=/etc/vmalert/remote_secrets/mon_login_key",
        "-remoteWrite.oauth2.scopes=",
        "-remoteWrite.oauth2.tokenUrl=http://t",
        "-remoteWrite.url=http://b",
        '-rule="/r/*"',
    ]
    assert files_of(given["Secret/vmalert-a"]) == {"mon_login_token": b"mon-token", "mon_login_key": b"mon-key"}
    assert files_of(given["Secret/tls-assets-vmalert-a"]) == {
        "mon_configmap_trust_ca": pem.certificate().strip().encode()
    }


NEAR = [f"http://vmalertmanager-x-{number}.vmalertmanager-x.mon.svc:9093" for number in (1, 0)]
FAR = "https://y-0.y.far.svc:1/am"


@pytest.mark.parametrize(
    ("selecting", "settings", "urls"),
    [
        ({}, {}, [FAR, *NEAR]),
        ({"labelSelector": {"matchLabels": {"l": "x"}}}, {}, NEAR),
        ({"namespaceSelector": {"matchNames": ["far"]}}, {}, [FAR]),
        ({"namespaceSelector": {"any": True}}, {"trusted_namespaces": []}, NEAR),
        ({}, {"namespaces": ["mon"]}, NEAR),
    ],
)
def test_a_notifier_with_a_selector_stands_for_each_replica(selecting, settings, urls):
    far = {"useLegacyNaming": True, "port": "1", "routePrefix": "/am", "webConfig": {"tls_server_config": {}}}
    alertmanagers = [
        parent_of("VMAlertmanager", {"replicaCount": 2, "routePrefix": "/"}, "mon/x", labels={"l": "x"}),
        parent_of("VMAlertmanager", far, "far/y"),
        parent_of("VMAlertmanager", {}, "mon/going", deletionTimestamp="2026-01-01T00:00:00Z"),
    ]
    notifiers = [{"selector": selecting, "url": "http://unused", "headers": ["A: 1"]}, {"url": "http://static"}]

    given = Given("VMAlert", {"notifiers": notifiers}, alertmanagers, **settings)

    assert given.flags("-notifier") == [f"-notifier.url={','.join(['http://static', *urls])}"]


def test_the_other_ways_to_notify():
    skipped = {"annotations": {"operator.victoriametrics.com/skip-validation": "true"}}
    silent = {"notifier": WRITE, "extraArgs": {"notifier.blackhole": "true"}}

    given = Given("VMAlert", {"notifierConfigRef": reference("n.yaml")})

    assert given.flags("-notifier") == ["-notifier.config=/etc/vm/notifier_config/n.yaml"]
    assert mounts(given.main())[-1] == "vmalert-notifier-config:/etc/vm/notifier_config"
    assert Given("VMAlert", silent, metadata=skipped).flags("-notifier") == ["-notifier.blackhole=true"]


def test_rule_files_are_numbered_by_their_sorted_names():
    rules = [vmrule(f"mon/r{number}") for number in range(11)]  # each use of a group's name takes a ConfigMap

    given = Given("VMAlert", {"selectAllByDefault": True, "notifier": WRITE, "configMaps": ["c"]}, rules)

    assert {"name": "rules-src-2", "configMap": {"name": "vm-a-rulefiles-10"}} in given.pod()["volumes"]
    assert given.flags("-rule") == sorted(f'-rule="/etc/vmalert/rules-out/rules-src-{n}/*.yaml"' for n in range(11))
    sources = [f"/etc/vmalert/rules-src-{number}" for number in range(11)]
    targets = [f"/etc/vmalert/rules-out/rules-src-{number}" for number in range(11)]
    assert given.sidecar["args"][1:3] == [
        f"--target-dir=,{','.join(targets)}",
        f"--watched-dir=/etc/vm/configs/c,{','.join(sources)}",
    ]
    [init] = given.pod()["initContainers"]
    assert init["args"][2:-1] == sorted(
        [*(f"--target-dir={x}" for x in targets), *(f"--watched-dir={x}" for x in sources)]
    )
    assert mounts(init) == mounts(given.sidecar)
    assert mounts(init)[1:3] == ["rules-out:/etc/vmalert/rules-out", "rules-src-0:/etc/vmalert/rules-src-0:ro"]
    assert list(given["ConfigMap/vm-a-rulefiles-10"]["binaryData"]) == ["rules.yaml"]


def test_alertmanager():
    server = {"tls_server_config": {"cert_secret_ref": reference("pem-cert"), "key_file": "/k"}}
    spec = {
        "replicaCount": 2,
        "retention": "1h",
        "externalURL": "https://e",
        "clusterAdvertiseAddress": "a:1",
        "clusterDomainName": "d",
        "additionalPeers": ["p:1"],
        "logLevel": "INFO",
        "logFormat": "json",
        "listenLocal": True,
        "webConfig": server,
        "gossipConfig": server,
        "extraArgs": {"-storage.path": "/s"},
        "extraEnvs": [{"name": "A"}],
        "extraEnvsFrom": [{"configMapRef": {"name": "c"}}],
        "configReloadAuthKeySecret": reference("token"),
    }

    given = Given("VMAlertmanager", spec, enable_tcp6=True, loopback="::1")

    assert given.flags() == [
        "--cluster.advertise-address=a:1",
        "--cluster.listen-address=[$(POD_IP)]:9094",
        "--cluster.peer=p:1",
        "--cluster.peer=vmalertmanager-a-0.vmalertmanager-a.mon.svc.d.:9094",
        "--cluster.peer=vmalertmanager-a-1.vmalertmanager-a.mon.svc.d.:9094",
        "--cluster.tls-config=/etc/alertmanager/tls_assets/gossip_config.yaml",
        "--config.file=/etc/alertmanager/config/alertmanager.yaml",
        "--data.retention=1h",
        "--enable-feature=utf8-strict-mode",
        "--log.format=json",
        "--log.level=info",
        "--storage.path=/s",
        "--web.config.file=/etc/alertmanager/tls_assets/webserver_config.yaml",
        "--web.external-url=https://e",
        "--web.listen-address=[::1]:9093",
        "--web.route-prefix=/",
    ]
    main = given.main()
    assert (names(main["env"]), main["envFrom"]) == ("POD_IP A", spec["extraEnvsFrom"])
    assert (ports(main), given.pod()["terminationGracePeriodSeconds"]) == ("mesh-tcp:9094/TCP mesh-udp:9094/UDP", 120)
    assert "--reload-url=https://[::1]:9093/-/reload" in given.sidecar["args"]
    keys = ["alertmanager.yaml.gz", "gossip_config.yaml", "mon_login_pem-cert", "webserver_config.yaml"]
    assert list(given["Secret/vmalertmanager-a-config"]["data"]) == keys
    assert given.warned_fields == ["spec.configReloadAuthKeySecret"]


@pytest.mark.parametrize(
    ("tag", "is_strict"),
    [("v0.28.0", True), ("1.0", True), ("v0.28.0-rc.1", False), ("v0.27.9", False), ("latest", False)],
)
def test_a_single_alertmanager_by_its_version(tag, is_strict):
    given = Given("VMAlertmanager", {"image": {"tag": tag}, "logLevel": "info"})

    assert given.flags(("--cluster", "--enable", "--log")) == [
        "--cluster.listen-address=",
        "--cluster.peer=vmalertmanager-a-0.vmalertmanager-a.mon:9094",
        *["--enable-feature=utf8-strict-mode"] * is_strict,
    ]


def own_file(key):
    return [{"name": "config", "secret": {"secretName": "own", "items": [{"key": key, "path": "config.yaml"}]}}]


FILE = "-auth.config=/opt/vmauth/config.yaml"


@pytest.mark.parametrize(
    ("spec", "flags", "volumes"),
    [
        ({"configSecret": "own"}, [FILE], own_file("config.yaml")),
        ({"externalConfig": {"secretRef": reference("k", "own")}}, [FILE], own_file("k")),
        ({"externalConfig": {"localPath": "/c"}}, ["-auth.config=/c", "-configCheckInterval=1m"], None),
        (
            {"internalListenPort": "1", "useProxyProtocol": True},
            [FILE, "-httpInternalListenAddr=:1", "-httpListenAddr.useProxyProtocol=true"],
            [{"name": "config-out", "emptyDir": {}}],
        ),
    ],
)
def test_vmauth(spec, flags, volumes):
    given = Given("VMAuth", spec)

    assert (given.flags(), given.pod().get("volumes")) == ([*flags, "-httpListenAddr=:8427"], volumes)
    assert mounts(given.main()) == [f"{volume['name']}:/opt/vmauth" for volume in volumes or ()]
