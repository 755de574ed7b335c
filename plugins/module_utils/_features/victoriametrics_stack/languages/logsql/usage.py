"""The pipes and functions of LogsQL, with the first release of vmalert that knows each.

A usage reads like a command's. Capitals are what `pipes.py` reads, and all else is a keyword, which `?` makes optional.
[...] may be left out, {...} may also be repeated, and a slash separates alternatives.
An alternative that starts with a version is not known before it.
"""

from __future__ import annotations

from ..syntax import names_in

_IF = "[if CONDITION]"
_KEEPING = "[keep_original_fields / skip_empty_results]"
_RESULT = "[as TEXT / TEXT]"
_SOURCE = "[from TEXT / 1.113 TEXT]"
_ORDER = "[by ORDER / ORDER]"
_PARTITION = "partition by? FIELDS"
_REPLACING = "[at TEXT] [limit COUNT]"

_USAGES = {
    "block_stats drop_empty_fields query_stats": "",
    "blocks_count": _RESULT,
    "coalesce": "SOME_PREFIXES [default TEXT] [as TEXT]",
    "collapse_nums": f"{_IF} [at TEXT] [prettify]",
    "copy cp rename mv": "PAIRS",
    "decolorize": "[TEXT]",
    "delete del drop rm fields keep": "BARE_PREFIXES",
    "extract": f"{_IF} PATTERN [from TEXT] {_KEEPING}",
    "extract_regexp": f"{_IF} NAMING_REGEX [from TEXT] {_KEEPING}",
    "facets": "[TOP] {max_values_per_field TOP / max_value_len TOP / keep_const_fields}",
    "field_names": f"[1.141 filter TEXT] {_RESULT}",
    "field_values": "ONE_FIELD [1.141 filter TEXT] [limit COUNT]",
    "filter where": "FILTERS",
    "first last": f"[POSITIVE_COUNT] {_ORDER} [{_PARTITION}] [rank RANK]",
    "format": f"{_IF} FORMAT [as RESULT] {_KEEPING}",
    "generate_sequence": "TOP",
    "hash json_array_len len": "ONE_FIELD as? [TEXT]",
    "join": "by|on? SOME_FIELDS SUBQUERY [inner] [prefix TEXT] [inner]",
    "json_array_concat": f"[TEXT] {_SOURCE} {_RESULT}",
    "limit head": "[AMOUNT]",
    "math eval": "FORMULAS",
    "offset skip": "AMOUNT",
    "pack_json pack_logfmt": "[fields PREFIXES] as? [TEXT]",
    "replace": f"{_IF} ( TEXT , TEXT ) {_REPLACING}",
    "replace_regexp": f"{_IF} ( REGEX , TEXT ) {_REPLACING}",
    "running_stats total_stats": "[by FIELDS / FIELDS] RUNNING_STATS",
    "sample": "POSITIVE_AMOUNT",
    "set_stream_fields": f"{_IF} BARE_PREFIXES",
    "sort order": f"{_ORDER} [asc / desc] {{offset OFFSET / limit LIMIT / rank RANK / {_PARTITION}}}",
    "split": f"TEXT {_SOURCE} {_RESULT}",
    "stats stats_remote": "[by BUCKETS / BUCKETS] STATS",
    "stream_context": "before|after LINES {before|after LINES} [time_window DURATION]",
    "time_add": "DURATION [at TEXT]",
    "top": "[TOP] by? KEYS {hits as? TEXT / rank RANK}",
    "union": "SUBQUERY",
    "uniq": "by? KEYS [1.141 filter TEXT] [with hits / hits] [limit COUNT]",
    "unpack_json": f"{_IF} {_SOURCE} [fields PREFIXES] [1.137 preserve_keys FIELDS] [result_prefix TEXT] {_KEEPING}",
    "unpack_logfmt": f"{_IF} {_SOURCE} [fields PREFIXES] [result_prefix TEXT] {_KEEPING}",
    "unpack_syslog": f"{_IF} {_SOURCE} [offset DURATION] [result_prefix TEXT] [keep_original_fields]",
    "unpack_words": f"{_SOURCE} {_RESULT} [drop_duplicates]",
    "unroll": f"{_IF} by? KEYS",
}
_STATS_USAGES = {
    "avg count count_empty max median min rate_sum row_any stddev sum sum_len": "PREFIXES",
    "any histogram": "( TEXT ,? )",
    "count_uniq count_uniq_hash": "SOME_FIELDS [limit COUNT]",
    "field_max field_min": "( FIELD , FIELD ,? )",
    "json_values": "PREFIXES [sort|order by? ORDER] [limit COUNT]",
    "quantile": "( SHARE MORE_PREFIXES )",
    "rate": "( )",
    "row_max row_min": "( FIELD MORE_PREFIXES )",
    "uniq_values values": "PREFIXES [limit COUNT]",
}
_RUNNING_USAGES = {"count max min sum": "PREFIXES", "first last": "( FIELD ,? ) [offset COUNT]"}


def _by_name(usages: dict[str, str]) -> dict[str, str]:
    return {name: usage for names, usage in usages.items() for name in names.split()}


PIPE_USAGES = _by_name(_USAGES)
STATS_USAGES = _by_name(_STATS_USAGES)
RUNNING_USAGES = _by_name(_RUNNING_USAGES)
# The names that mean the same, to the one that stands for them.
SYNONYMS = {
    **dict.fromkeys(("del", "drop", "rm"), "delete"),
    "cp": "copy",
    "mv": "rename",
    "keep": "fields",
    "where": "filter",
    "eval": "math",
    "order": "sort",
    "head": "limit",
    "skip": "offset",
    "stats_remote": "stats",
}

PIPES = names_in(
    " ".join(PIPE_USAGES),
    {
        (1, 107): "block_stats join",
        (1, 108): "collapse_nums facets first last",
        (1, 110): "hash union",
        (1, 113): "json_array_len unpack_words",
        (1, 116): "sample stats_remote",
        (1, 117): "decolorize",
        (1, 128): "generate_sequence query_stats running_stats set_stream_fields split time_add total_stats",
        (1, 146): "coalesce",
        (1, 147): "json_array_concat",
    },
)
STATS_FUNCTIONS = names_in(
    " ".join(STATS_USAGES),
    {
        (1, 108): "count_uniq_hash rate rate_sum",
        (1, 110): "histogram",
        (1, 116): "json_values",
        (1, 141): "any field_max field_min stddev",
    },
)
RUNNING_FUNCTIONS = names_in(" ".join(RUNNING_USAGES), {})
FILTERS = names_in(
    "exact i in ipv4_range len_range range re seq string_range",
    {
        (1, 109): "value_type",
        (1, 113): "contains_all contains_any eq_field le_field lt_field",
        (1, 128): "contains_common_case equals_common_case pattern_match pattern_match_full",
        (1, 135): "pattern_match_prefix pattern_match_suffix",
        (1, 137): "ipv6_range",
        (1, 141): "json_array_contains_any",
    },
)
OPTIONS = names_in(
    "",
    {
        (1, 110): "concurrency",
        (1, 111): "ignore_global_time_filter",
        (1, 128): "allow_partial_response parallel_readers time_offset",
        (1, 141): "global_filter",
    },
)
OPTION_USAGES = _by_name(
    {
        "concurrency parallel_readers": "= COUNT",
        "allow_partial_response ignore_global_time_filter": "= TRUTH",
        "time_offset": "= DURATION",
        "global_filter": "= ( FILTERS )",
    }
)
MATH_FUNCTIONS = names_in("abs ceil exp floor ln max min round", {(1, 110): "rand", (1, 119): "now"})
MATH_ARGUMENTS = {
    "max": range(2, 2**20),
    "min": range(2, 2**20),
    "round": range(1, 3),
    "rand": range(1),
    "now": range(1),
}
MATH_OPERATORS = ("^", "*", "/", "%", "+", "-", "&", "xor", "or", "default")
# The first release with each of these changes of the grammar.
CHANGES = {
    "sets of streams": (1, 114),
    "wildcards": (1, 122),
    "strict words": (1, 128),  # Before, a word could hold almost any sign, and needed no space before it.
    "hhmm": (1, 135),
    "reserved sets": (1, 137),
    "prefixes of fields": (1, 141),
    "rows": (1, 141),
    "switch": (1, 141),
    "semicolon": (1, 146),
    # Before, an unknown pipe was taken for words to look for, and no filter could start with a pipe's name.
    "strict pipes": (1, 147),
}
AFTER_STATS = names_in(
    "copy delete fields filter format math rename sort",
    {(1, 108): "first last", (1, 128): "running_stats total_stats", (1, 135): "unpack_json", (1, 141): "limit offset"},
)
