"""The scrape configuration of a VMAgent or VMSingle."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Tuple

from ...._base.data import Manifest, dig
from ...._base.memo import digest_of
from ..core.admission import Candidate, UniqueKey, admit, fits, split
from ..core.embedded import parsed
from ..core.loaded import Loaded, Name, Stored, items_in, own_holder, stored_text
from ..core.objects import GROUP, KubeObject
from ..core.references import SECRET
from ..core.results import Configuration, Document, base_name
from ..core.scope import Scope
from ..core.selection import select
from ..core.selectors import selects_any
from ..core.yaml_text import parse_yaml
from .agent import Agent
from .jobs import jobs_of
from .kinds import KINDS
from .own_text import SCRAPING
from .pipelines import pipeline_documents

Job = Tuple[Manifest, str]  # with its text
_KEYS = {"VMAgent": "vmagent.yaml.gz", "VMSingle": "scrape.yaml.gz"}
_EXTRA_LABEL = f"{GROUP}/scrape-config-extra"
_EXTRA_FILES = "/etc/vm/sc-files/*/jobs.yaml"
_KIND_OF = {kind.prefix: name for name, kind in KINDS.items()}
_JOB_NAME = re.compile(
    r'^[- ] "?job_name"?: "?(?P<name>(?P<prefix>\w+)/(?P<key>[-a-z0-9]+/[-.a-z0-9]+)(/[0-9]+)?)"?$', re.MULTILINE
)
_LIKELY_COMPRESSION = 50  # Jobs are much alike, and shrink by up to this factor.
_NAME_IS_TAKEN = "gives a job whose name one of the parent's own jobs has."


def scrapes(parent: KubeObject, spec: Manifest) -> bool:
    return not spec.get("ingestOnlyMode", parent.kind == "VMSingle")


def generate(parent: Scope, spec: Manifest) -> Configuration:
    pipelines = pipeline_documents(parent, spec)
    if not scrapes(parent.kube_object, spec):
        return Configuration.of(parent, pipelines, [])
    agent = Agent.of(parent, spec)
    own = _own_jobs(parent, spec, agent)
    if parent.faults:
        return Configuration.of(parent, [], [])
    own_names = {job["job_name"] for job in own.items}
    name = base_name(parent.kube_object, spec)
    loaded = Loaded(parent, list(KINDS), lambda: _stored(parent, name, own_names), f"tls-assets-{name}")
    selected_objects = _selected_objects(parent, spec, agent, loaded)
    if parent.faults:
        return Configuration.of(parent, [], [])
    candidates = _candidates(parent, selected_objects, agent, own_names)
    candidates = loaded.completed(candidates, lambda scope, texts: Candidate(scope, parse_yaml("".join(texts)), texts))
    admitted = admit(parent, candidates, loaded.rank, own_names)
    parent.notes += dict.fromkeys(note for each in admitted for note in each.scope.notes)
    jobs = [pair for each in (*admitted, own) for pair in zip(each.items, each.texts)]
    documents = _documents(parent, spec, {"global": agent.global_section(parent.kube_object.key)}, jobs)
    return Configuration.of(parent, documents + pipelines, [each.scope for each in candidates])


def validate_selected(scope: Scope, parents_spec: Manifest | None) -> None:
    _candidate(scope, Agent({}, has_any_class=True), set())


def _selected_objects(parent: Scope, spec: Manifest, agent: Agent, loaded: Loaded) -> list[KubeObject]:
    kinds = ["VMPodScrape"] if agent.is_daemon_set else list(KINDS)
    others = [kind for kind in KINDS if kind not in kinds and selects_any(spec, KINDS[kind].prefix)]
    for kind in others:
        parent.run.platform.note_selection(kind, None, {})
    if parent.run.source and any(map(parent.run.source.of_kind, others)):
        parent.notes.append("In daemonSetMode it selects no kind but VMPodScrape.")
    return [selected for kind in kinds for selected in select(parent, spec, kind, KINDS[kind].prefix, loaded)]


def _stored(parent: Scope, name: str, own_names: set[str]) -> Stored:
    """A job's name says whose it is."""
    holder = own_holder(parent, "Secret", name)
    texts = [stored_text(holder, _KEYS[parent.kube_object.kind])]
    while _EXTRA_FILES in texts[0] and (part := own_holder(parent, "Secret", f"{name}-sc-{len(texts)}")):
        texts.append(stored_text(part, "jobs.yaml"))
    jobs: dict[Name, list[str]] = {}
    for comment, job in items_in("".join(texts)):
        found = _JOB_NAME.search(job)
        if found and found["prefix"] in _KIND_OF and found["name"] not in own_names:
            jobs.setdefault(Name(_KIND_OF[found["prefix"]], found["key"]), []).append(job)
    return Stored(holder, jobs)


def _candidates(
    parent: Scope, selected_objects: Sequence[KubeObject], agent: Agent, own_names: set[str]
) -> list[Candidate]:
    """The jobs of an object that reads nothing follow from it, the parent and the settings, and so are made once."""
    memo = parent.run.memo
    if memo is None or "apiServerConfig" in agent.fields:  # which puts credentials into every job
        return [_candidate(parent.scope_of(selected), agent, own_names) for selected in selected_objects]
    common = digest_of(agent, parent.version, parent.tls_folder, sorted(own_names))
    candidates = []
    for selected in selected_objects:
        scope = parent.scope_of(selected)
        identity = (str(selected), selected.metadata.get("uid"), selected.labels, selected.annotations)
        key = digest_of(common, scope.file_ban, identity, selected.spec_summary.digest)
        if scope.is_plain and (texts := memo.get(key)) is not None:
            candidates.append(Candidate(scope, [None] * len(texts), texts))
            continue
        candidates.append(candidate := _candidate(scope, agent, own_names))
        if scope.is_plain and not candidate.unique_keys:
            memo.put(key, candidate.texts)
    return candidates


def _candidate(scope: Scope, agent: Agent, own_names: set[str]) -> Candidate:
    candidate = Candidate(scope)
    candidate.items = candidate.write(jobs_of(scope, agent))
    candidate.unique_keys = [
        UniqueKey(job["job_name"], _NAME_IS_TAKEN) for job in candidate.items if job["job_name"] in own_names
    ]
    _check_sizes(scope, candidate.texts)
    return candidate


def _check_sizes(scope: Scope, texts: Sequence[str]) -> None:
    budget = scope.run.settings.config_data_budget_bytes
    if not scope.faults and not scope.run.folder_of and not all(fits(text, budget) for text in texts):
        scope.refuse(f"gives a job that alone passes the limit of {budget:,} compressed bytes.")


def _own_jobs(parent: Scope, spec: Manifest, agent: Agent) -> Candidate:
    own = Candidate(parent, [])
    names: set[str] = set()
    for key in ("additionalScrapeConfigs", "inlineScrapeConfig"):
        if key not in spec or parent.faults:
            continue
        with parent.at(key):
            text = SECRET(spec[key], parent) if key == "additionalScrapeConfigs" else spec[key]
            jobs = SCRAPING.as_spelled(parsed(text, list, parent), text, "[Job]")
            for number, job in enumerate(jobs, 1):
                name = job.get("job_name") if isinstance(job, dict) else None
                if name in (None, "") or isinstance(name, (dict, list)):
                    parent.refuse(f"must hold jobs, and its item {number} is no mapping with a job_name.")
                elif str(name) in names:
                    parent.refuse(f"has a job, number {number}, whose job_name an earlier one has.")
                names.add(str(name))
                discoveries = dig(job, "kubernetes_sd_configs")
                for discovery in discoveries if isinstance(discoveries, list) else ():
                    agent.reach.check(discovery, parent, lead=f"has a job, number {number}, that ")
            if not parent.faults:
                is_strict = dig(spec, "extraArgs", "promscrape.config.strictParse", default="true")[:1] not in "fF0"
                SCRAPING.check(jobs, "[Job]", parent, is_strict)
            written = len(own.texts)
            own.items += own.write(jobs)
            _check_sizes(parent, own.texts[written:])
    return own


def _documents(parent: Scope, spec: Manifest, head: Manifest, jobs: Sequence[Job]) -> list[Document]:
    budget = parent.run.settings.config_data_budget_bytes
    if parent.run.folder_of:
        return _in_parts(parent, spec, head, [jobs])
    # Most lists fit, and are then compressed only once.
    if sum(len(text) for job, text in jobs) <= budget * _LIKELY_COMPRESSION:
        [whole] = _in_parts(parent, spec, head, [jobs])
        if len(whole.content) <= budget:
            return [whole]
    return _in_parts(parent, spec, head, split(jobs, lambda job: job[1], budget))


def _in_parts(parent: Scope, spec: Manifest, head: Manifest, parts: Sequence[Sequence[Job]]) -> list[Document]:
    run = parent.run
    name = base_name(parent.kube_object, spec)
    first, *others = parts
    if others:
        head = {**head, "scrape_config_files": [_EXTRA_FILES]}
    data = {**head, "scrape_configs": [job for job, text in first]}
    whole = run.writer.with_items(head, "scrape_configs", [text for job, text in first])
    documents = [Document("Secret", name, _KEYS[parent.kube_object.kind], data, whole, True)]
    for number, part in enumerate(others, 1):
        items = [job for job, text in part]
        whole = "".join(text for job, text in part)
        documents.append(
            Document("Secret", f"{name}-sc-{number}", "jobs.yaml", items, whole, True, {_EXTRA_LABEL: name})
        )
    return documents
