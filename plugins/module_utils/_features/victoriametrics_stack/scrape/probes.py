"""The jobs of a VMProbe. Relabel rules hold for a whole job, so each source of targets has a job of its own."""

from __future__ import annotations

from ...._base.data import Manifest
from .relabeling import META, copy, set_label
from .targets import Selected, discovery_of, selecting_rules, static_configs_of

_PROBE_ANNOTATION = "operator_victoriametrics_com_probe_"


def one_for_each_source(spec: Manifest, name: str) -> list[Manifest]:
    """All keep the label `job` that the first has."""
    targets = spec.get("targets", {})
    sources = [{"static": targets["static"]}] if "static" in targets else []
    sources += [{"discovered": each, "at": ("kubernetes", at)} for at, each in enumerate(targets.get("kubernetes", ()))]
    if "ingress" in targets:
        sources.append({"discovered": {**targets["ingress"], "role": "ingress"}, "at": ("ingress",)})
    first, *others = sources or [{}]
    return [{**spec, "targets": first}, *({**spec, "targets": {**each, "job": name}} for each in others)]


def probe_targets(selected: Selected, job: Manifest) -> list[Manifest]:
    own = {key: job.pop(key) for key in ("jobName", "module", "vmProberSpec", "targets") if key in job}
    prober, source = own["vmProberSpec"], own["targets"]
    job["metrics_path"] = prober.get("path", "/probe")
    if "scheme" in prober:
        job["scheme"] = prober["scheme"]
    if "module" in own:
        job["params"] = {**job.get("params", {}), "module": [own["module"]]}
    rules = [set_label("job", source["job"])] if "job" in source else []
    own_rules = (source.get("static") or source.get("discovered") or {}).get("relabelingConfigs", [])
    if static := source.get("static"):
        job["static_configs"] = static_configs_of(static)
        rules.append(copy("__address__", "__param_target"))
    if target := source.get("discovered"):
        job["kubernetes_sd_configs"] = [discovery_of(selected, target["role"], target, {}, "targets", *source["at"])]
        rules += selecting_rules(selected, target["role"], target) + _probe_rules(target["role"])
    closing = [set_label("job", own["jobName"])] if "jobName" in own else []
    closing += [copy("__param_target", "instance"), set_label("__address__", prober["url"])]
    # A converted Probe's rules start with these, so that the rest of them have the last word, as under Prometheus.
    return [*rules, *own_rules, *([] if own_rules[: len(closing)] == closing else closing)]


def _probe_rules(role: str) -> list[Manifest]:
    prefix = f"{META}{role}"
    rules = []
    for part, default in (("path", "/"), ("scheme", "http")) if role != "ingress" else ():
        is_absent = f'{{{prefix}_annotationpresent_{_PROBE_ANNOTATION}{part}!="true"}}'
        rules.append(copy(f"{prefix}_annotation_{_PROBE_ANNOTATION}{part}", f"{prefix}_{part}"))
        rules.append({**set_label(f"{prefix}_{part}", default), "if": is_absent})
    address = {**copy("__address__", f"__tmp_{role}_address"), "regex": "(.*)", "replacement": "$1"}
    url = {
        "source_labels": [f"{prefix}_scheme", "__address__", f"{prefix}_path"],
        "regex": "(.+);(.+);(.+)",
        **set_label("__param_target", "${1}://${2}${3}"),
    }
    rules += [{**rule, "separator": ";"} for rule in (address, url)]
    return [
        *({**rule, "action": "replace"} for rule in rules),
        copy(f"{META}namespace", "namespace"),
        copy(f"{prefix}_name", role),
    ]
