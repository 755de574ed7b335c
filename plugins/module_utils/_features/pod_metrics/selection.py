"""Which pods are injected: KServe's own choice, narrowed by namespaces and a label selector."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.data import Manifest
from ..._base.errors import InputError
from ..._base.label_selectors import Requirement, parse_selector, selector_text
from ..._base.quick_dataclass import dataclass
from ..kserve.components import SERVICE_LABEL

CONTROL_PLANE_LABEL = "control-plane"
NAMESPACE_LABEL = "kubernetes.io/metadata.name"
_POD_CREATION = {
    "apiGroups": [""],
    "apiVersions": ["v1"],
    "operations": ["CREATE"],
    "resources": ["pods"],
    "scope": "Namespaced",
}


@dataclass(frozen=True)
class Selection:
    namespaces: Sequence[str]
    requirements: Sequence[Requirement]

    @classmethod
    def of(cls, match: Manifest) -> Selection:
        """Parse the stored fields that `match` produced."""
        of_namespaces = parse_selector(match.get("namespaceSelector"))
        names = [name for each in of_namespaces if each[:2] == (NAMESPACE_LABEL, "In") for name in each.values]
        return cls(names, parse_selector(match.get("objectSelector")))

    def of_kserve(self) -> Selection:
        """Narrow the selection to KServe's pods. Raise InputError if no such pod could match."""
        requirements = dict.fromkeys([Requirement(SERVICE_LABEL, "Exists"), *self.requirements])
        selection = Selection(self.namespaces, list(requirements))
        selection.sample_labels()
        return selection

    def match(self, rules_field: str) -> Manifest:
        """Return the fields that policies and webhooks share. Defaults are spelled out, so no dry run is needed."""
        of_namespaces = [Requirement(CONTROL_PLANE_LABEL, "DoesNotExist")]
        if self.namespaces:
            of_namespaces.append(Requirement(NAMESPACE_LABEL, "In", tuple(sorted(self.namespaces))))
        return {
            "matchPolicy": "Equivalent",
            rules_field: [dict(_POD_CREATION)],
            "namespaceSelector": {"matchExpressions": [each.expression for each in of_namespaces]},
            "objectSelector": {"matchExpressions": [each.expression for each in self.requirements]},
        }

    def sample_labels(self) -> dict[str, str]:
        """Return the labels of a pod that is selected."""
        labels = {}
        for key in dict.fromkeys(each.key for each in self.requirements):
            for_key = [each for each in self.requirements if each.key == key]
            named = [value for each in for_key for value in each.values]
            choices = [None, *named, *(f"probe-{number}" for number in range(len(named) + 1))]
            fitting = [value for value in choices if all(each.admits(value) for each in for_key)]
            if not fitting:
                raise InputError(f"label_selector: no pod can have labels that match {selector_text(for_key)}.")
            if fitting[0] is not None:
                labels[key] = fitting[0]
        return labels
