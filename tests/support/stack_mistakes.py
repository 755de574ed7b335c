"""A random stack, the mistakes that people make with it, and what must hold after each."""

import copy
import itertools
import re

from tests.support.objects import at, secret
from tests.support.stack_runs import custom, documents_in, lose_claim, size, static_scrape, storage, uids
from tools.control_plane.admin_client import ref
from tools.control_plane.processes import eventually

CLAIM = "PersistentVolumeClaim"
DATABASES = {"VMSingle": ("Deployment", "vmsingle-main"), "VMCluster": ("StatefulSet", "vmstorage-main")}
HOLDERS = {
    "VMSingle": "vmsingle-main",
    "VMAgent": "vmagent-main",
    "VMAlert": "vm-main-rulefiles",
    "VMAuth": "vmauth-config-main",
    "VMAlertmanager": "vmalertmanager-main-config",
}
# For each line of a database, what it may become by mistake, and what it may become on purpose.
LINES = {
    "VMSingle": {
        ("retentionPeriod",): ([None, "5d", "5", "5yy"], ["5y", "7y", "9y"]),
        ("storage",): ([None, {"resources": {}}], [size("1Gi")]),
        ("image",): ([None, {"tag": "v1.14.0"}], [{"tag": "v1.150.0"}, {"tag": "v1.151.0"}]),
        ("extraArgs",): ([{"retentionPeriod": "1d"}], [None]),
    },
    "VMCluster": {
        ("retentionPeriod",): ([None, "5w", "1"], ["5y", "7y", "9y"]),
        ("vmstorage", "replicaCount"): ([None, 0, 1], [2, 3]),
        ("vmstorage", "storage"): ([None, {"emptyDir": {}}], [storage("1Gi")["storage"]]),
        ("clusterVersion",): ([None, "v1.14.0-cluster"], ["v1.150.0-cluster"]),
    },
}
_DAYS = {"d": 1, "w": 7, "y": 365, "": 31}
_MARKER = re.compile(r"marker-[0-9]+-end")


class Site:
    """Each selected object has a marker of its own in its text, or in the Secret that it names."""

    def __init__(self, cluster, random, namespaces):
        self.cluster, self.random, self.namespaces = cluster, random, namespaces
        self.home = namespaces[0]
        self.parents = {}
        self.selected = {}  # by marker
        self._numbers = itertools.count()
        self._kept = {}  # for each database: its claims' uids, its days of retention and its version
        self._loaded = {}  # for each parent: its markers
        self._gone = {}  # for each parent: the markers that it has dropped
        self.has_lost_claim = set()

    def fill(self):
        scraping = {"ingestOnlyMode": False, "selectAllByDefault": True}
        policy = {"persistentVolumeClaimRetentionPolicy": {"whenScaled": self.random.choice(["Retain", "Delete"])}}
        specs = {
            "VMSingle": {"storage": size("1Gi"), "retentionPeriod": "5y", **scraping},
            "VMCluster": {"vmstorage": {**storage("1Gi"), **policy}, "retentionPeriod": "5y"},
            "VMAgent": {},
            "VMAlert": {"notifier": {"url": "http://alerts.example"}},
            "VMAuth": {},
            "VMAlertmanager": {"selectAllByDefault": True},
        }
        chosen = {self.random.choice(sorted(DATABASES)), *self.random.sample(sorted(specs), 2)}
        for kind in sorted(chosen):
            self.parents[kind] = custom(kind, self.home, **specs[kind])
            self.cluster.create(self.parents[kind])
        for count in range(6):
            self.add_object()

    def add_object(self):
        namespace, number = self.random.choice(self.namespaces), next(self._numbers)
        name, marker = f"object-{number}", f"marker-{number}-end"
        login = {"name": f"login-{number}", "key": "token"}
        self.cluster.create(at(secret(login["name"], token=marker), namespace))
        hook = {"url": f"http://{marker}.example"}
        scrape = static_scrape(namespace, name, bearerTokenSecret=login)
        makers = {
            "VMSingle": scrape,
            "VMAgent": scrape,
            "VMAlert": custom(
                "VMRule", namespace, name, groups=[{"name": name, "rules": [{"alert": marker, "expr": "up"}]}]
            ),
            "VMAuth": custom("VMUser", namespace, name, tokenRef=login, targetRefs=[{"static": {"url": "http://a"}}]),
            "VMAlertmanager": custom(
                "VMAlertmanagerConfig",
                namespace,
                name,
                route={"receiver": "a"},
                receivers=[{"name": "a", "webhook_configs": [hook]}],
            ),
        }
        kind = self.random.choice(sorted(makers.keys() & self.parents))
        self.selected[marker] = self.cluster.create(makers[kind])
        return f"add {namespace}/{name}"

    def delete_object(self):
        if self.selected:
            marker = self.random.choice(sorted(self.selected))
            self.cluster.delete(self.selected.pop(marker))
            return f"delete {marker}"
        return "nothing"

    def mistype(self):
        return self._set_line(is_mistake=True)

    def mend(self):
        return ", ".join(self._set_line(is_mistake=False) for count in range(4))

    def _set_line(self, is_mistake):
        kind = self._database()
        path = self.random.choice(sorted(LINES[kind]))
        value = self.random.choice(LINES[kind][path][not is_mistake])
        section = self.parents[kind]["spec"]
        for step in path[:-1]:
            section = section[step]
        section.pop(path[-1], None)
        if value is not None:
            section[path[-1]] = copy.deepcopy(value)
        self.cluster.patch(
            self.parents[kind], [{"op": "replace", "path": "/spec", "value": self.parents[kind]["spec"]}]
        )
        return f"{kind} {'.'.join(path)}={value}"

    def make_again(self):
        kind = self.random.choice(sorted(self.parents))
        what = self.mistype() if self.random.random() < 0.5 else ""
        live = self.cluster.get(self.parents[kind])
        self.cluster.delete(live)

        def children():
            kinds = [
                "Deployment",
                "StatefulSet",
                "Service",
                "Secret",
                "ConfigMap",
                "ServiceAccount",
                "Role",
                "RoleBinding",
            ]
            versions = ["apps/v1"] * 2 + ["v1"] * 4 + ["rbac.authorization.k8s.io/v1"] * 2
            pairs = [*zip(versions, kinds), ("operator.victoriametrics.com/v1beta1", "VMServiceScrape")]
            found = (each for pair in pairs for each in self.cluster.list(*pair, self.home))
            return [each for each in found if live["metadata"]["uid"] in str(each["metadata"].get("ownerReferences"))]

        eventually(lambda: not children(), "the children to go")
        self.cluster.create(
            {**self.parents[kind], "metadata": {**self.parents[kind]["metadata"], **_annotations(live)}}
        )
        self._loaded.pop(kind, None)
        if kind in self.has_lost_claim:  # With the workload, all that knew of the claim is gone.
            self.allow_loss(kind)
        return f"make {kind} again; {what}"

    def lose_claim(self):
        kind = self._database()
        workload = self._workload(kind)
        known = sorted(
            name
            for name in (_mounted(workload) if workload else ())
            if name in workload["metadata"].get("annotations", {}).get("steadystate.k8s/claims", "")
            and name in self._kept.get(kind, ({},))[0]
        )
        if not known:
            return "nothing"
        lose_claim(self.cluster, self.home, known[0])
        del self._kept[kind][0][known[0]]
        self.has_lost_claim.add(kind)
        if kind == "VMCluster":
            self.cluster.delete(ref("v1", "Pod", known[0].removeprefix("vmstorage-db-"), self.home))
        return f"lose {known[0]}"

    def kept_claims(self, kind):
        return self._kept[kind][0]

    def allow_loss(self, kind):
        self._kept.pop(kind, None)
        self._loaded.pop(kind, None)
        self.has_lost_claim.discard(kind)

    def settle(self):
        """Wait until the controllers have made the claims that a StatefulSet asks for, and they are bound."""

        def is_settled():
            workload = self._workload("VMCluster")
            claims = {each["metadata"]["name"]: each for each in self.cluster.list("v1", CLAIM, self.home)}
            wanted = _mounted(workload) if workload else set()
            leaving = [
                name
                for name, each in claims.items()
                if each["metadata"].keys() & {"deletionTimestamp", "ownerReferences"}
                or each["status"]["phase"] != "Bound"
            ]
            is_observed = (
                not workload or workload["status"].get("observedGeneration") == workload["metadata"]["generation"]
            )
            return is_observed and wanted <= claims.keys() and not leaving

        eventually(is_settled, "the claims")

    def check(self):
        claims = uids(self.cluster, CLAIM, self.home)
        for kind in DATABASES.keys() & self.parents:
            self._check_database(kind, claims)
        documents = documents_in(self.cluster, self.home)
        for kind in HOLDERS.keys() & self.parents:
            now = set(
                _MARKER.findall("".join(text for name, text in documents.items() if name.startswith(HOLDERS[kind])))
            )
            before, gone = self._loaded.get(kind, set()), self._gone.setdefault(kind, set())
            assert before & self.selected.keys() <= now, f"{kind} has dropped {before - now}"
            assert not now & gone, f"{kind} has brought back {now & gone}"
            gone |= before - now
            self._loaded[kind] = now

    def _check_database(self, kind, claims):
        kept, days, version = self._kept.get(kind, ({}, 0, ()))
        assert kept.items() <= claims.items(), f"{kind} has lost a claim of {kept}"
        if not (workload := self._workload(kind)):
            return
        container = workload["spec"]["template"]["spec"]["containers"][0]
        period = re.search(r"-retentionPeriod=([0-9]+)(\w*)", " ".join(container["args"])) or [None, 1, ""]
        now = int(period[1]) * _DAYS.get(period[2], 0), tuple(map(int, re.findall("[0-9]+", container["image"])))
        assert kept.keys() <= _mounted(workload), f"{kind} no longer mounts all of {kept}"
        assert not kept or (now[0] >= days and now[1] >= version), f"{kind} has gone from {days, version} to {now}"
        recorded = workload["metadata"].get("annotations", {}).get("steadystate.k8s/claims", "")
        self._kept[kind] = {**kept, **{name: uid for name, uid in claims.items() if uid in recorded}}, *now

    def _database(self):
        return self.random.choice(sorted(DATABASES.keys() & self.parents))

    def _workload(self, kind):
        return self.cluster.get(ref("apps/v1", *DATABASES[kind], self.home))


def _annotations(live):
    """A confirmation that someone has put into the manifest comes back with it."""
    return {"annotations": live["metadata"].get("annotations", {})}


def _mounted(workload):
    spec = workload["spec"]
    if templates := spec.get("volumeClaimTemplates"):
        prefix = f"{templates[0]['metadata']['name']}-{workload['metadata']['name']}"
        return {f"{prefix}-{ordinal}" for ordinal in range(spec["replicas"])}
    volumes = spec["template"]["spec"].get("volumes", [])
    return {each["persistentVolumeClaim"]["claimName"] for each in volumes if "persistentVolumeClaim" in each}
