"""Fetches and reads metrics. The demo and the benchmarks use it too, so it does without pytest."""

import urllib3
from prometheus_client.parser import text_string_to_metric_families

HTTP = urllib3.PoolManager(retries=False, timeout=30)


def status_of(url):
    try:
        return HTTP.request("GET", url).status
    except urllib3.exceptions.HTTPError:
        return None


def series(text, prefix=""):
    """Return the samples whose names start with the prefix. A counter is read as untyped, to keep its name."""
    families = text_string_to_metric_families(text.replace(" counter\n", " untyped\n"))
    return [
        {"name": sample.name, "labels": sample.labels, "value": sample.value}
        for family in families
        for sample in family.samples
        if sample.name.startswith(prefix)
    ]
