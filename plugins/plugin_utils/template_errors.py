"""Says where and why a template failed, and quotes no value."""

from __future__ import annotations

import os
import re
import traceback
from collections.abc import Iterator
from types import FrameType

from jinja2 import TemplateSyntaxError

from ..module_utils._base.redaction import could_be_content
from ..module_utils._features.converge.sources.quoting import SYNTAX_PHRASES, only_recognised

PATH_VARIABLE = "__template_path"
_WRAPPER = re.compile(r"lookup plugin 'ansible.builtin.template' failed: |original message: ")
_AUTHORS_MESSAGE = re.compile(r"""\b(?:mandatory|undef)\(\s*(?:\w+\s*=\s*)?(['"])(.+?)\1""")
_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_TYPE = r"(str|int|float|bool|list|dict|tuple|bytes|NoneType|_?Ansible\w+|[\w.]*HostVars\w*)"
_TOKEN = r"'(end of (statement block|print statement|template)|name|string|integer|[^\w\s']{1,2})'"
_PHRASES = (
    r"'[A-Za-z_]\w*' is undefined|Mandatory variable('\w+'| '\w+')? not defined",
    rf"(object of type '{_TYPE}'|'{_TYPE}( object'|' object)|{_TYPE} object|'None') has no (attribute|element)",
    r"The (lookup|filter|test) plugin '[\w.]+' (failed|was not found)|lookup plugin \([\w.]+\) not found",
    r"The '[\w.]+' lookup had an issue accessing the file|Unable to access the file|[Ff]ile not found",
    r"not found in search paths?|the template file|could not be found for the lookup|Unable to find|in expected paths",
    r"No file was found when using first_found|No variable (found with this name|named)|was found",
    r"Error rendering template|Syntax error in template|template error while templating string",
    r"No (filter|test) named|Could not load|Encountered unknown tag|[Uu]nexpected end of template|unexpected( char)?",
    r"Jinja was looking for the following tags: '\w+'( or '\w+')*|The innermost block that needs to be closed is '\w+'",
    rf"Expected an expression|expected token|got|{_TOKEN}|Missing end of (comment tag|raw directive)",
    rf'can only concatenate {_TYPE} \(not "{_TYPE}"\) to {_TYPE}|unsupported operand type\(s\) for \S+',
    rf"'{_TYPE}' object is not (iterable|callable|subscriptable)|not supported between instances of|'{_TYPE}'",
    r"division by zero|invalid literal for int|could not convert string to float|Incorrect padding|Expecting value",
    r"[Rr]ecursive loop detected|maximum recursion depth exceeded|is not JSON serializable",
    r"Decryption failed|Attempting to decrypt but no vault secrets found|Attempt to use undecryptable variable",
    r"codec can't (de|en)code|surrogates not allowed",
    *SYNTAX_PHRASES,
)


def safe_text(message: str, source: str) -> str:
    """Return what may be shown of a message of Ansible's about the template whose text is `source`."""
    code = " ".join(_TAG.findall(source))
    quoted = [match[0] for match in re.finditer(r"""(?<!\w)(['"])[^'"\n]+\1""", message)]
    names = [each for each in quoted if _is_name_in(code, each[1:-1]) or _is_path(each[1:-1])]
    return only_recognised(message, _PHRASES, [*names, *(match[2] for match in _AUTHORS_MESSAGE.finditer(source))])


def explain(error: BaseException, source: str) -> str:
    causes = list(_causes(error))
    syntax = next((each for each in causes if isinstance(each, TemplateSyntaxError)), None)
    # Around these two, ansible-core 2.18 quotes the whole template.
    inner = syntax.message if syntax else next((each for each in causes if isinstance(each, TypeError)), error)
    # Leave out Ansible's account of the lookup, which the user did not write.
    message = _WRAPPER.split(str(inner).partition("\n")[0])[-1]
    # ansible-core 2.18 says the cause twice.
    message = re.sub(r"^(.+)\. \1$", r"\1", message)
    reason = safe_text(message, source)
    kind = next((type(each).__name__ for each in causes if not type(each).__module__.startswith("ansible")), None)
    details = [_place(causes, syntax) or _lines_that_name(reason, source), kind]
    return f"{reason} ({', '.join(filter(None, details))})" if any(details) else reason


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _place(causes: list[BaseException], syntax: TemplateSyntaxError | None) -> str | None:
    """Return the line of the template, and then of each file that it included on the way to the error."""
    lines: dict[str | None, int] = {}
    template = None
    for frame, line in (step for cause in causes for step in traceback.walk_tb(cause.__traceback__)):
        if "debug_info" in frame.f_globals and PATH_VARIABLE not in frame.f_code.co_consts:
            template = template or frame.f_globals
            name = frame.f_globals["name"]
            if name or frame.f_globals is template:  # Any other is a variable's own template.
                lines[name and frame.f_code.co_filename] = _line_in_template(frame, line)
    if syntax and syntax.lineno:
        lines.setdefault(syntax.filename, syntax.lineno)
    return ", ".join(f"{name}, line {line}" if name else f"line {line}" for name, line in lines.items()) or None


def _line_in_template(frame: FrameType, line_in_code: int) -> int:
    """Jinja compiles a template to Python, and notes in `debug_info` where the code of each line starts."""
    starts = [pair.split("=") for pair in frame.f_globals["debug_info"].split("&") if pair]
    return next((int(line) for line, start in reversed(starts) if int(start) <= line_in_code), 1)


def _lines_that_name(reason: str, source: str) -> str | None:
    """From ansible-core 2.19 on, an undefined value or a plugin's failure is raised after the template has run."""
    names = [name.rpartition(".")[2] for name in re.findall(r"""['"]([\w.]+)['"]""", reason)]
    for name in reversed(names):
        tags = [tag for tag in _TAG.finditer(source) if _is_name_in(tag[0], name)]
        if lines := sorted({source.count("\n", 0, tag.start()) + 1 for tag in tags}):
            return f"line {' or '.join(map(str, lines[:10]))}"
    return None


def _is_name_in(code: str, text: str) -> bool:
    return not could_be_content(text) and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", code))


def _is_path(text: str) -> bool:
    """Whether a variable's value is the name of a file, and not what was meant to be in the file."""
    is_like_a_file = re.fullmatch(r"[\w./~@ -]*(\.[a-z][a-z0-9]{1,4}|/[\w.-]+/[\w.-]+)", text)
    is_in_a_folder = os.path.dirname(text) and os.path.isdir(os.path.dirname(text))
    return bool(is_like_a_file or is_in_a_folder) and not could_be_content(text)
