"""Objects for the tests of the VictoriaMetrics configuration, and the ways to run them."""

import base64
import gzip
import json
from pathlib import Path

import yaml

from ansible_collections.steadystate.k8s.plugins.filter import victoriametrics_problems, victoriametrics_stack
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.objects import (
    Inventory,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.platform import (
    Platform,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.scope import Run
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.core.settings import (
    Settings,
)
from ansible_collections.steadystate.k8s.plugins.module_utils._features.victoriametrics_stack.stack import (
    children,
    configurations,
)
from tests.support import pem
from tests.support.stack_runs import AT_V1

stack_filter = victoriametrics_stack.FilterModule().filters()["victoriametrics_stack"]
problems_filter = victoriametrics_problems.FilterModule().filters()["victoriametrics_problems"]

PARENT_OF = {"VMRule": "VMAlert", "VMAlertmanagerConfig": "VMAlertmanager", "VMUser": "VMAuth"}
_NEEDED = {
    "VMAgent": {"remoteWrite": [{"url": "http://store.example/api/v1/write"}]},
    "VMAlert": {
        "datasource": {"url": "http://store.example"},
        "notifier": {"url": "http://alerts.example"},
        "remoteWrite": {"url": "http://store.example"},
    },
}


def custom(kind, spec, key="shop/web", **metadata):
    namespace, name = key.split("/")
    return {
        "apiVersion": "operator.victoriametrics.com/" + ("v1" if kind in AT_V1 else "v1beta1"),
        "kind": kind,
        "metadata": {"namespace": namespace, "name": name, **metadata},
        "spec": spec,
    }


def parent(kind, spec=None, key="mon/main", **metadata):
    """Return a valid parent that selects everything. A null in `spec` takes a field away."""
    return custom(kind, {**_NEEDED.get(kind, {}), "selectAllByDefault": True, **(spec or {})}, key, **metadata)


def parent_for(child_kind, spec=None, **metadata):
    return parent(PARENT_OF.get(child_kind, "VMAgent"), spec, **metadata)


def secret(key, values, kind="Secret", **metadata):
    namespace, name = key.split("/")
    if kind == "Secret":
        values = {k: base64.b64encode(v if isinstance(v, bytes) else v.encode()).decode() for k, v in values.items()}
    metadata = {"namespace": namespace, "name": name, **metadata}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": values}


def static_scrape(key="shop/web", metadata=None, **endpoint):
    return custom("VMStaticScrape", {"targetEndpoints": [{"targets": ["web:80"], **endpoint}]}, key, **(metadata or {}))


def vmrule(key="shop/web", group="g", metadata=None, **rule):
    groups = [{"name": group, "rules": [{"alert": "Down", "expr": "up == 0", **rule}]}]
    return custom("VMRule", {"groups": groups}, key, **(metadata or {}))


def vmuser(key="shop/web", metadata=None, **spec):
    refs = [{"static": {"url": "http://store.example"}}]
    return custom("VMUser", {"targetRefs": refs, **spec}, key, **(metadata or {}))


def whole_stack(objects, **options):
    return stack_filter(objects, **{"trusted_namespaces": ["*"], **options})


def stack(objects, **options):
    """Without self-scrapes, a scrape configuration holds only the jobs of the given objects."""
    return whole_stack(objects, disable_self_service_scrape_creation=True, **options)


def faults(result):
    """Return {namespace/name: the first field at fault}."""
    return {f"{row['namespace']}/{row['name']}": row["field"] for row in reversed(result["problems"])}


def by_identity(objects):
    return {
        f"{each['kind']}/{each['metadata'].get('namespace', '')}/{each['metadata']['name']}": each for each in objects
    }


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def files_of(holder):
    """Return the keys of a Secret or ConfigMap as bytes."""
    plain = holder.get("data", {}) if holder["kind"] == "ConfigMap" else {}
    encoded = holder.get("data" if holder["kind"] == "Secret" else "binaryData", {})
    return {**{k: v.encode() for k, v in plain.items()}, **{k: base64.b64decode(v) for k, v in encoded.items()}}


def take_documents(objects):
    """Remove the documents from the Secrets and ConfigMaps, and return them parsed."""
    documents = {}
    for identity, holder in objects.items():
        for key, content in files_of(holder).items() if holder["kind"] in ("Secret", "ConfigMap") else ():
            if key.endswith((".yaml", ".yaml.gz", "-CONF")):
                is_compressed = key.endswith(".gz") or key in ("rules.yaml", "jobs.yaml")
                text = gzip.decompress(content) if is_compressed else content
                documents[f"{identity}/{key}"] = yaml.load(text, yaml.CSafeLoader)
                del holder["binaryData" if "binaryData" in holder else "data"][key]
    return documents


def generated(objects, source=None, **options):
    """Return the first parent's Configuration, which also has the text, the TLS files and the credential Secrets."""
    settings = Settings.parse({"trusted_namespaces": ["*"], **options})
    return configurations(Run(source or Inventory(objects, print), settings, lambda warning: None))[0]


def rendered(objects, platform=None, source=None, warn=lambda warning: None, **options):
    """Return each parent's Children, as the controller gets them."""
    settings = Settings.parse({"trusted_namespaces": ["*"], **options})
    return children(Run(source or Inventory(objects, warn), settings, warn, platform=Platform(**platform or {})))


def broken(configuration):
    return {child.key: problems[0].field for child, problems in configuration.verdicts if problems}


def _login(namespace):
    values = {key: f"{namespace}-{key}\n" for key in ("user", "token", "ca", "cert", "key")}
    values.update({"pem-cert": pem.certificate(), "pem-key": pem.private_key()})
    values["password"] = f" {namespace}-password\u2003\r\n"
    values["url"] = f"https://hook.example/{namespace}-path"
    values["slack"] = "https://slack.com/api/chat.postMessage"
    values["jobs"] = f"- job_name: {namespace}-job"
    values["pem"] = pem.public_key()
    return secret(f"{namespace}/login", {**values, "empty": "\n", "binary": b"\xff\xfe", "odd": '%{NOPE} "\\ \x7f\x00'})


SECRETS = [_login("shop"), _login("mon"), secret("shop/trust", {"ca": "shop-trust"}, "ConfigMap")]
# The round trip through JSON gives each use of a YAML anchor a copy of its own.
RESULTS = {
    f"{file.stem}-{name}": json.loads(json.dumps(case))
    for file in sorted(Path(__file__).with_name("stack_results").glob("*.yaml"))
    for name, case in yaml.safe_load(file.read_text(encoding="utf-8")).items()
}


def objects_of(case):
    children = case.get("children", [])
    kind = case.get("kind") or PARENT_OF.get(children[0][0] if children else None, "VMAgent")
    others = [custom(kind, spec, key) for kind, key, spec in [*children, *case.get("others", [])]]
    return [parent(kind, case.get("parent"), annotations=case.get("annotations", {})), *others, *SECRETS]


def full_parents(namespace="mon", cert=None, key=None):
    """Return the parents of full_parents.yaml, and then what they refer to."""
    text = Path(__file__).with_name("full_parents.yaml").read_text(encoding="utf-8")
    specs = json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader)))
    parents = [custom(name.split("/")[0], spec, f"{namespace}/{name.split('/')[1]}") for name, spec in specs.items()]
    login = {
        "user": 'a "user", quoted',
        "token": "secret-token",
        "cert": cert or pem.certificate(),
        "key": key or pem.private_key(),
    }
    rules = {"relabel.yaml": "- {target_label: a, replacement: b}", "empty.yaml": "", "title.tmpl": ""}
    return [*parents, secret(f"{namespace}/login", login), secret(f"{namespace}/rules", rules, "ConfigMap")]
