"""What each program gives to its templates, with the first release that has it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from .syntax import Release, names_in


class Dialect(NamedTuple):
    functions: Mapping[str, Release]
    variables: Mapping[str, Release]


_OF_GO = "and call eq ge gt html index js le len lt ne not or print printf println slice urlquery "

# Go's own functions alone. Alertmanager checks the type of an OpsGenie responder with these.
PLAIN = Dialect(names_in(_OF_GO, {}), {})
VMALERT = Dialect(
    names_in(
        _OF_GO
        + """
        args crlfEscape externalURL first humanize humanize1024 humanizeDuration humanizePercentage humanizeTimestamp
        label match parseDuration pathEscape pathPrefix query queryEscape quotesEscape reReplaceAll safeHtml
        sortByLabel stripPort title toLower toUpper value
        """,
        {
            (1, 81): "parseDurationTime toTime",
            (1, 83): "htmlEscape jsonEscape stripDomain strvalue",
            (1, 129): "now",
            (1, 143): "formatTime",
        },
    ),
    names_in(
        "$expr $externalLabels $externalURL $labels $value",
        {
            (1, 81): "$activeAt $alertID $groupID",
            (1, 86): "$for",
            (1, 117): "$type",
            (1, 134): "$isPartial",
            (1, 149): "$interval",
        },
    ),
)
ALERTMANAGER = Dialect(
    names_in(
        _OF_GO + "join match reReplaceAll safeHtml stringSlice title toLower toUpper",
        {
            (0, 26): "trimSpace",
            (0, 28): "date humanizeDuration since tz",
            (0, 30): "safeUrl toJson urlUnescape",
            (0, 32): "append dict list",
            (0, 33): "now",
            (0, 34): "base64decode base64encode mustToDate routeLabels toDate",
        },
    ),
    {},
)
