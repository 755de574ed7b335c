"""The licence, and the flags that need one."""

from __future__ import annotations

from ...._base.data import Manifest
from .flags import flag, flags_of
from .pod_builder import PodBuilder, from_secret
from .volumes import is_mountable


def add_license(builder: PodBuilder) -> None:
    licence = license_of(builder)
    builder.flags += flags_of(licence, "key>license forceOffline>license.forceOffline")
    builder.flags += flags_of(licence, "reloadInterval>licenseFile.reloadInterval")
    if "keyRef" in licence and is_mountable(builder, licence["keyRef"], "license", "keyRef"):
        folder = f"/etc/vm/secrets/{licence['keyRef']['name']}"
        builder.add_volume("license", from_secret(licence["keyRef"]["name"]))
        # `secrets` may mount the same Secret there already.
        if not any(each["mountPath"] == folder for each in builder.mounts["secrets"]):
            builder.mounts["license"].append({"name": "license", "mountPath": folder, "readOnly": True})
        builder.flags += flag("-licenseFile", f"{folder}/{licence['keyRef']['key']}")


def downsampling_flags(spec: Manifest) -> list[str]:
    downsampling = spec.get("downsampling", {})
    periods = [
        ":".join(filter(None, (rule.get("filter"), period["offset"], period["interval"])))
        for rule in downsampling.get("rules", ())
        for period in rule["periods"]
    ]
    dedup = flag("-dedup.minScrapeInterval", downsampling.get("dedupInterval"))
    return [f"-downsampling.period={period}" for period in periods] + dedup


def retention_filter_flags(section: Manifest) -> list[str]:
    return [f"-retentionFilter={each['filter']}:{each['retention']}" for each in section.get("retentionFilters", ())]


def license_of(builder: PodBuilder) -> Manifest:
    licence: Manifest = builder.parent.spec.get("license", {})
    return licence if licence.get("key") or "keyRef" in licence else {}
