"""The disagreements that are meant. Each reason has a pattern of the complaint."""

import re

# We refuse, and the program starts.
_STRICTER = {
    "Kubernetes has no such selector": r"\.selector\.match",
    "with no receiver, a team's alerts would go to the parent's": r"^spec\.route\.receiver (is req|must not)",
    "with no CA of its own, the server would let in any client that a public CA has signed": "needs client_ca_file",
    "an empty password would let in anyone who knows the name": "whose value is empty",
    "it can only be a slip, and would do nothing": (
        "must be a year|must be a mapping, not null|needs one of targetRefs|has no name before its colon"
        "|notifierConfigRef.*cannot be given together with username"
    ),
    "a credential that is the word null is a slip, and stops some receivers and jobs": "whose value is text that",
    "no client could be verified": "client_ca_secret_ref names a value",
    "the CRD refuses it too": (
        r"(\.targets|mattermost_configs\[0\]\.text|\.confirm\.text|\.href|\.url) (is required|must not be empty)"
        r"|\.scheme must be one of"
    ),
    "nothing could be sent there": r"sns_configs\[0\]\.api_url is not",
    "vmalert could not sign in with it, and older releases stop on it": "gives the flag -\\w+\\.tls(Cert|Key)File",
    "the duration overflows": "notifierConfigRef.timeout must be a duration",
    "an old program takes a host with a bracket, which no name has": r"static\.urls?(\[[0-9]+\])? is not an http",
    "we join it to a URL ourselves": "target_path_suffix cannot be a part",
    "the discovery would find nothing, and say so only in a log": r"^spec\.\w+SDConfigs\[",
}
# We write it, and the program stops.
_UNKNOWABLE = {
    "a cluster with no storage nodes gets only a warning": "missing -storageNode arg",
    "only the pod knows its addresses": "listen tcp4?: lookup|cannot assign requested address",
    "Debian's Alertmanager has no days or weeks in flags": r'alertmanager: error: time: unknown unit "[dw]"',
    "only an old vmalert stops on half of a key pair": r'cannot load TLS certificate from .*_file`=""',
}


def reason_for(ours, theirs):
    reasons, complaint = (_STRICTER, ours) if ours else (_UNKNOWABLE, theirs)
    return next((reason for reason, pattern in reasons.items() if re.search(pattern, complaint)), None)
