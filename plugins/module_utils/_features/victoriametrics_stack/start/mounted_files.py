"""The files in a program's own format that its pod mounts from a Secret of the user's."""

from __future__ import annotations

import re

from ...._base.data import Manifest, dig
from ..core.embedded import parsed
from ..core.marks import ParentSecretText
from ..core.own_text import check_no_key_is_repeated
from ..core.references import mounted_value
from ..core.scope import Scope
from ..scrape.own_text import NOTIFIERS
from ..vmauth.own_text import FILE
from ..workloads.pod_builder import PodBuilder

# vmauth replaces these before it parses the file, so one need not be valid YAML where it stands.
_BARE_PLACEHOLDER = re.compile(r"(?:^|[-:,\[{])[ \t]*%\{", re.MULTILINE)


def check_mounted_files(builder: PodBuilder) -> None:
    spec, scope = builder.section, builder.parent.scope
    if scope.faults:
        return
    if builder.program == "vmauth" and "auth.config" not in builder.extra_args:
        if reference := dig(spec, "externalConfig", "secretRef"):
            with scope.at("externalConfig", "secretRef"):
                _check_users(_text_of(reference, scope), scope)
        elif spec.get("configSecret"):
            with scope.at("configSecret"):
                _check_users(_text_of({"name": spec["configSecret"], "key": "config.yaml"}, scope), scope)
    if builder.program == "vmalert" and "notifierConfigRef" in spec and "notifier.config" not in builder.extra_args:
        with scope.at("notifierConfigRef"):
            _check_notifiers(_text_of(spec["notifierConfigRef"], scope), scope)


def _text_of(reference: Manifest, scope: Scope) -> str | None:
    value = mounted_value("Secret", reference, scope)
    return None if value is None else ParentSecretText(value.decode(errors="replace"))


def _check_users(text: str | None, scope: Scope) -> None:
    if text is not None and not _BARE_PLACEHOLDER.search(text):
        FILE.check(parsed(text, dict, scope), "Users", scope)
        check_no_key_is_repeated(text, scope)


def _check_notifiers(text: str | None, scope: Scope) -> None:
    """vmalert is strict only about the keys at the top."""
    if text is None:
        return
    file = parsed(text, dict, scope)
    if not file and not scope.faults and "{" not in text:
        scope.refuse("names an empty file, which stops vmalert.")
    NOTIFIERS.check(type(file)(dict.fromkeys(file)), "Notifiers", scope)
    if not scope.faults:
        NOTIFIERS.check(file, "Notifiers", scope, is_strict=False)
