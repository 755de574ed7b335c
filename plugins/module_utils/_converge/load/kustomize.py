"""Builds kustomizations with the real program."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from ..._errors import InputError
from ..._redaction import shown
from .programs import find_program, run_program
from .sources import Text

_ADVICE = "Install kustomize or kubectl there, as https://kubernetes.io/docs/tasks/tools/ describes."


def build(folders: Sequence[str], environ: Mapping[str, str]) -> Iterator[Text]:
    for given in folders:
        if not os.path.isdir(given):
            raise InputError(f"kustomize: {shown(given)} is not a folder. Give the one that holds kustomization.yaml.")
        folder = os.path.abspath(given)
        program = find_program(["kustomize", "kubectl"], environ, _ADVICE)
        verb = "build" if os.path.basename(program) == "kustomize" else "kustomize"
        origin = f"the kustomization {folder}"
        yield Text(origin, run_program([program, verb, folder], environ, origin), is_expected_to_have_objects=True)
