"""Asks an installed vmalert or amtool about a result, since it may be another version than we were told."""

from __future__ import annotations

import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...._base.data import dig
from ...._base.errors import SteadyStateError
from ..core.objects import KubeObject, Problem
from ..core.results import Configuration, Document
from ..core.scope import Run
from ..stack import configuration

BUILT_IN = "built-in"
PROGRAMS = {"VMAlert": "vmalert", "VMAlertmanager": "amtool"}
_TIMEOUT = 120
_STRICT_MATCHERS = "--enable-feature=utf8-strict-mode"
_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class ProgramValidator:
    paths: Mapping[str, str]  # of those that are installed
    environment: Mapping[str, str]

    def validated(self, result: Configuration, run: Run) -> tuple[Configuration, str]:
        """Return the result without the objects that the program refuses, and the name of the check that ran."""
        parent = result.parent
        program = PROGRAMS.get(parent.kind, "")
        # Rules may call templates from files that only the running vmalert is given.
        has_own_templates = dig(parent.spec, "extraArgs", "rule.templates")
        if program not in self.paths or not result.documents or has_own_templates:
            return result, BUILT_IN
        if self._refusal(program, result.documents, run) is None:
            return result, program
        selected_objects = [selected for selected, problems in result.verdicts if not problems]
        if program == "vmalert" or self._refusal(program, _with_only(None, selected_objects, parent, run), run) is None:
            refused = {}
            for selected in selected_objects:
                own = [each for each in result.documents if each.source is selected]
                documents = own if program == "vmalert" else _with_only(selected, selected_objects, parent, run)
                if documents and (refusal := self._refusal(program, documents, run)):
                    refused[selected] = refusal
            result = configuration(parent, replace(run, refused=refused))
            if not result.documents or self._refusal(program, result.documents, run) is None:
                return result, program
        fault = f"spec gives a configuration that {program} refuses, and no single selected object is the cause."
        return Configuration(parent, [Problem(parent.kind, parent.namespace, parent.name, "spec", fault)]), program

    def _refusal(self, program: str, documents: Sequence[Document], run: Run) -> str | None:
        # This host may lack these variables, and if it has them, a refusal must not quote their values.
        environment = {**self.environment, **dict.fromkeys(run.settings.allowed_env_placeholders, "1")}
        with tempfile.TemporaryDirectory() as folder:
            for number, document in enumerate(documents):
                Path(folder, f"{number}.yaml").write_bytes(document.text.encode())
            if program == "vmalert":
                output = self._run(program, ["-dryRun", "-rule=*.yaml"], folder, environment)
                return output and f"is refused by vmalert: {_cause(output)}"
            output = self._run(program, [_STRICT_MATCHERS, "check-config", "0.yaml"], folder, environment)
            if output and "unknown long flag" in output:  # before 0.27
                output = self._run(program, ["check-config", "0.yaml"], folder, environment)
            return output and "is refused by amtool, whose words are not shown because they may quote a Secret."

    def _run(self, program: str, arguments: list[str], folder: str, environment: Mapping[str, str]) -> str | None:
        """Return what the program printed, or None if it succeeded."""
        command = [self.paths[program], *arguments]
        try:
            done = subprocess.run(
                command, cwd=folder, env=environment, input=b"", capture_output=True, timeout=_TIMEOUT, check=False
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SteadyStateError(f"{command[0]} could not be run: {error}. Nothing was written.") from None
        if done.returncode not in (0, 1, 255):
            raise SteadyStateError(f"{command[0]} ended with the code {done.returncode}. Nothing was written.")
        return (done.stdout + done.stderr).decode(errors="replace") or "no reason" if done.returncode else None


def _with_only(
    selected: KubeObject | None, selected_objects: Sequence[KubeObject], parent: KubeObject, run: Run
) -> list[Document]:
    others = {other: "is left out of this trial." for other in selected_objects if other is not selected}
    return configuration(parent, replace(run, refused=others, warn=lambda warning: None)).documents


def _cause(output: str) -> str:
    """A rule file holds no Secret's value, so vmalert may be quoted."""
    cause = re.split(r'in file "[^"]*": ', output, maxsplit=1)[-1]
    return " ".join(cause.split())[:_LONGEST_QUOTE]
