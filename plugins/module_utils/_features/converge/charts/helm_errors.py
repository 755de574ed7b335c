"""Says why Helm failed, and quotes no value."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...._base.redaction import URL_LOGIN
from ..sources.quoting import LEFT_OUT, SYNTAX_PHRASES, only_recognised, only_words_of
from .chart_files import templates_in

_SHORTEST_VALUE = 4
_AUTHORS_MESSAGE = re.compile(r"(Error: execution error at \(\S+\):)(.*)", re.DOTALL)
_EXPRESSION = re.compile(r"at <[^<>]{1,200}>")
_URL_QUERY = re.compile(r"""(?<=\?)[^\s"]+""")
_GO_TYPE = r"(interface \{\}|[\[\]*]*(map\[string\])?(interface \{\}|string|bool|u?int\d*|float64|\w+\.Values))"
_JSON_TYPE = r"(string|number|integer|boolean|object|array|null)"
_PHRASES = (
    r"^Error",
    # Templates
    r'((template: |executing )"?)?[\w.-]+/([\w.-]+/)*(templates|crds)/[\w./-]+(:\d+){0,2}"?',
    r"YAML parse error on|(parse|execution) error (at|in)|error calling \w+|cannot parse template",
    r"error during tpl function execution|rendering template has a nested reference name",
    r"at <\$?\.(Values|Release|Chart|Capabilities)[\w.]*>",
    rf"nil pointer evaluating {_GO_TYPE}|can't evaluate field|in type {_GO_TYPE}|map has no entry for key",
    rf"(wrong type for value|invalid value); expected {_GO_TYPE}(; got {_GO_TYPE})?|expected {_GO_TYPE}; found",
    r"wrong number of args for \w+: want (at least )?\d+ got \d+|range can't iterate over|incompatible types",
    r"index out of range|(index|len) of (untyped nil|nil pointer)|can't give argument to non-function",
    r"(template: )?no template|associated with template|function|undefined variable|not defined|bad character",
    r"missing value for (if|range|with|command)|unclosed (action|comment)|unterminated (raw )?quoted string",
    r"unexpected( EOF| \{\{(end|else)\}\})?|in (operand|command)|bad number syntax|divide by zero",
    # The schema of the values
    r"values don't meet the specifications of the schema\(s\) in the following chart\(s\): [\w.-]+",
    rf"at '(/[\w./~-]*)?'|got {_JSON_TYPE}, want {_JSON_TYPE}( or {_JSON_TYPE})*",
    r"missing propert(y|ies) '[\w.-]+'(, '[\w.-]+')*|additional properties '[\w.-]+'(, '[\w.-]+')* not allowed",
    r"[Dd]oes not match pattern|(value )?must be one of|value must be|is not valid|'(any|one|all)Of' failed",
    r"(min|max)(Length|Items|Properties|imum)|validation failed",
    rf"Invalid type. Expected: {_JSON_TYPE}, given: {_JSON_TYPE}|- [\w.()-]+: [\w-]+ is required",
    # The chart
    r"Chart\.yaml file is missing|cannot load (Chart|values)\.yaml|Chart\.lock|error unpacking subchart [\w.-]+",
    r"validation: chart\.metadata[\w.]*( is required)?|is invalid|library charts are not installable",
    r"found in Chart\.yaml, but missing in charts/ directory: [\w., -]+",
    r"[Aa]n error occurred while checking for chart dependencies|You may need to run .helm dependency build.",
    r"chart requires kubeVersion: [\w.<>=~^|,* -]+ which is incompatible with Kubernetes [\w.+-]+",
    r"does not appear to be a (gzipped archive|valid chart( file)?)|is larger than the maximum( file)? size \d+",
    # The cluster
    r'is forbidden: User "[^"]+" cannot \w+ resource "[\w./-]+" in API group "[\w.-]*"( in the namespace "[\w-]+")?',
    r"[Kk]ubernetes cluster unreachable|could not get (apiVersions|server version) from Kubernetes",
    r"unable to get apiresource from unstructured|Unauthorized|forbidden",
    r"the server (is currently unable to handle the request|could not find the requested resource)",
    r"the server has (asked for the client to provide credentials|received too many requests)",
    r"connection (refused|reset by peer)|i/o timeout|context deadline exceeded|no such host",
    r"x509: certificate (signed by unknown authority|has expired|is valid for)|unknown flag: --[\w-]+",
    r'invalid argument "server" for "--dry-run" flag',
    *SYNTAX_PHRASES,
)


def rendering_error(error: str, files: Mapping[str, str], values: Sequence[Any], names: Sequence[str]) -> str:
    """`files` are the chart's, `values` the documents of values that it was given, and `names` may be shown."""
    templates = templates_in(files)
    if authors := _AUTHORS_MESSAGE.match(error):  # from `fail` or `required`
        message = authors[2]
        for value in sorted(set(_lines_of_values(values)), key=len, reverse=True):
            if len(value) >= _SHORTEST_VALUE and value not in templates:
                message = message.replace(value, LEFT_OUT)
        source = " ".join([templates, *names, *_keys(values), LEFT_OUT])
        return f"{authors[1]} {only_words_of(source, message)}"
    # `tpl` runs a value as a template, so Helm may also quote an expression that is not the chart's.
    expressions = [each for each in _EXPRESSION.findall(error) if each[len("at <") : -1] in templates]
    quoted = [each for each in re.findall(r'"[\w.$-]+"', error) if _is_identifier_in(templates, each, error)]
    fields = [f".{each}" for each in re.findall(r"\{\}\.(\w+)", error) if f".{each}" in templates]
    phrases = [*(rf"nil pointer evaluating {_GO_TYPE}{re.escape(each)}" for each in fields), *_PHRASES]
    return only_recognised(error, phrases, [*names, *expressions, *quoted, *files])


def fetching_error(error: str) -> str:
    """The error is of a command that got no values and no credentials, but a URL may have been signed."""
    without_logins = URL_LOGIN.sub(LEFT_OUT, error)
    return " ".join(_URL_QUERY.sub(LEFT_OUT, without_logins).split())


def _is_identifier_in(templates: str, quoted: str, error: str) -> bool:
    is_identifier = any(f"{what} {quoted}" in error for what in ("function", "no template", "variable", "executing"))
    return is_identifier and quoted.strip('"') in templates


def _lines_of_values(value: Any) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _lines_of_values(item)
    else:
        yield from str(value).splitlines()


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _keys(item)
