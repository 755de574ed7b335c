"""The relabel and aggregation rules that a VMAgent or VMSingle applies to all that passes through it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...._base.data import Manifest, dig
from ...._base.field_tables import FLAG, NUMBER, TEXTS, Converter, each, object_of, rows, snake
from ..core.embedded import parsed
from ..core.marks import ParentText
from ..core.own_text import check_no_key_is_repeated, text_of
from ..core.references import REFERENCE, UNREAD, read_text
from ..core.results import Document, base_name
from ..core.scope import Scope
from ..languages.durations_and_sizes import go_seconds
from .aggregation import check_aggregation, deduplication_fault
from .own_text import SCRAPING
from .relabeling import RELABEL_RULES, SERIES_SELECTORS

_AGGREGATION_RULES = each(
    object_of(
        {
            **rows("match", SERIES_SELECTORS),
            **snake("interval dedup_interval staleness_interval ignoreFirstSampleInterval"),
            **rows("outputs* by without drop_input_labels*", TEXTS),
            **rows("no_align_flush_to_interval* keep_metric_names* ignore_old_samples* enable_windows*", FLAG),
            **rows("flush_on_shutdown", FLAG),
            **rows("ignore_first_intervals*", NUMBER),
            **rows("input_relabel_configs output_relabel_configs", RELABEL_RULES),
        },
        "interval outputs",
        finish=[check_aggregation],
    )
)


class _Pipeline(NamedTuple):
    prefix: str  # of the ConfigMap's name
    key: str
    path: tuple[str | int, ...]  # of the object that has the two fields
    inline: str
    reference: str
    convert: Converter
    type_name: str  # of the text that the reference names


def pipeline_documents(parent: Scope, spec: Manifest) -> list[Document]:
    documents = []
    for pipeline, holder in _pipelines(parent.kube_object.kind, spec):
        if holder.get(pipeline.inline) or pipeline.reference in holder:
            with parent.at(*pipeline.path):
                documents.append(
                    _document(parent, f"{pipeline.prefix}-{base_name(parent.kube_object, spec)}", pipeline, holder)
                )
    return documents


def _pipelines(kind: str, spec: Manifest) -> Iterator[tuple[_Pipeline, Manifest]]:
    def relabeling(key: str, path: tuple[str | int, ...], inline: str, reference: str) -> _Pipeline:
        return _Pipeline("relabelings-assets", key, path, inline, reference, RELABEL_RULES, "[Relabel]")

    def aggregation(key: str, *path: str | int) -> _Pipeline:
        holder = (*path, "streamAggrConfig")
        return _Pipeline("stream-aggr", key, holder, "rules", "configmap", _AGGREGATION_RULES, "[Aggregation]")

    is_agent = kind == "VMAgent"
    yield (
        relabeling(
            "global_relabeling.yaml" if is_agent else "relabeling.yaml", (), "inlineRelabelConfig", "relabelConfig"
        ),
        spec,
    )
    yield (
        aggregation("global_aggregation.yaml" if is_agent else "config.yaml"),
        dig(spec, "streamAggrConfig", default={}),
    )
    for index, write in enumerate(spec.get("remoteWrite", ()) if is_agent else ()):
        path = ("remoteWrite", index)
        yield relabeling(f"url_relabeling-{index}.yaml", path, "inlineUrlRelabelConfig", "urlRelabelConfig"), write
        yield aggregation(f"RWS_{index}-CM-STREAM-AGGR-CONF", *path), dig(write, "streamAggrConfig", default={})


def _document(parent: Scope, name: str, pipeline: _Pipeline, holder: Manifest) -> Document:
    with parent.at(pipeline.inline):
        rules = pipeline.convert(holder.get(pipeline.inline, []), parent)
    stored = []
    text = ""
    if pipeline.reference in holder:
        with parent.at(pipeline.reference):
            reference = REFERENCE(holder[pipeline.reference], parent)
            value = UNREAD if parent.faults else read_text("ConfigMap", reference, parent, trims=False)
            text = "" if value is UNREAD else ParentText(value)
            stored = SCRAPING.as_spelled(parsed(text, list, parent), text, pipeline.type_name)
            SCRAPING.check(stored, pipeline.type_name, parent)
            if not rules:
                check_no_key_is_repeated(text, parent)
    if pipeline.convert is _AGGREGATION_RULES and not parent.faults and parent.checks_languages:
        _check_beside_flags(holder, [rule for rule in rules + stored if rule], parent)
    if parent.faults:
        rules = []
    elif rules:
        # The stored text may be indented or in brackets, so it cannot simply follow ours.
        text = parent.run.writer.text(rules + stored)
    return Document("ConfigMap", name, pipeline.key, rules + stored, text)


def _check_beside_flags(holder: Manifest, rules: list[Manifest], parent: Scope) -> None:
    if holder.get("keepInput") and any(rule.get("keep_metric_names") for rule in rules):
        parent.refuse("cannot be used with a rule that has keep_metric_names.", "keepInput")
    deduplication = go_seconds(holder.get("dedupInterval", "")) or 0
    for rule in rules:
        interval = go_seconds(text_of(rule.get("interval")))
        if (
            interval
            and not text_of(rule.get("dedup_interval"))
            and (fault := deduplication_fault(interval, deduplication))
        ):
            parent.refuse(fault, "dedupInterval")
