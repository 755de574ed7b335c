"""Collects the option `template`. Ansible does the rendering, before the module runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ...._base.documents import OnGap, ReadFile, Text, find_templates, is_blank, read_text
from ...._base.errors import InputError


def texts_of(paths: Sequence[str], rendered: Mapping[str, str], read: ReadFile, on_gap: OnGap) -> Iterator[Text]:
    """A template that renders to nothing is meant to. One that is itself empty is a gap, like any empty file."""
    for file, is_template in find_templates(paths, on_gap).items():
        if not is_template:
            yield Text(str(file), read_text(file, read), is_expected_to_have_objects=True)
        elif str(file) in rendered:
            if is_blank(rendered[str(file)]) and is_blank(read_text(file, read)):
                on_gap(f"{file} is empty")
            yield Text(f"{file}, as rendered", rendered[str(file)])
        else:
            raise InputError(f"template: {file} was not rendered. Only the action plugin can do that.")
