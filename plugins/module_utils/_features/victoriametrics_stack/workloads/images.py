"""The images of a component. A default is for a new workload, and never moves a version that runs."""

from __future__ import annotations

import re

from ...._base.data import dig
from ..core.defaults import RELOADER_IMAGE
from ..core.images import release_of, tag_of
from ..core.settings import Settings, version_for_new
from ..core.versions import Version, unknown_version, version_in_tag
from .enterprise import license_of
from .pod_builder import PodBuilder

_DIGEST = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_+.][A-Za-z][A-Za-z0-9]*)*:[0-9a-fA-F]{32,}")
_COMMUNITY = re.compile(r"(v[0-9]+\.[0-9]+\.[0-9]+)(-cluster)?")
_LICENSE_FLAGS = ("license", "licenseFile", "eula")
_OLDEST_RELOADER = (0, 74, 0)  # that has all the flags which we give it


def main_image(builder: PodBuilder) -> str:
    repository = dig(builder.section, "image", "repository") or builder.defaults.image
    tag = main_tag(builder)
    return f"{_in_registry(repository, builder.parent.settings)}{'@' if _DIGEST.fullmatch(tag) else ':'}{tag}"


def main_tag(builder: PodBuilder) -> str:
    return dig(builder.section, "image", "tag") or _licensed(_named_version(builder) or _kept_version(builder), builder)


def version_of(builder: PodBuilder, program: str) -> Version:
    """Return the version of the program in the main container. `program_version` stands in for a tag that has none."""
    image = builder.overriding_image
    tag = tag_of(image) if image else main_tag(builder)
    origin = "the parent's image"
    has_license = _has_license(builder)
    return (
        version_in_tag(program, tag, origin, has_license)
        or builder.parent.settings.program_version.get(program)
        or unknown_version(program, origin, has_license or "enterprise" in tag)
    )


def reloader_image(builder: PodBuilder) -> str:
    section, settings = builder.section, builder.parent.settings
    named = (
        section.get("configReloaderImage") or section.get("configReloaderImageTag") or settings.config_reloader_image
    )
    if named:
        return _in_registry(named, settings)
    tag = tag_of(builder.running("config-reloader").get("image", ""))
    can_stay = tag.startswith("config-reloader-") and (release_of(tag) or ()) >= _OLDEST_RELOADER
    return _in_registry(f"{RELOADER_IMAGE.partition(':')[0]}:{tag}" if can_stay else RELOADER_IMAGE, settings)


def _in_registry(image: str, settings: Settings) -> str:
    return f"{settings.container_registry}/{image}" if settings.container_registry and image.count("/") < 2 else image


def _named_version(builder: PodBuilder) -> str:
    cluster_version = builder.role != "balancer" and builder.parent.spec.get("clusterVersion")
    return str(builder.section.get("componentVersion") or cluster_version or builder.defaults.version)


def _kept_version(builder: PodBuilder) -> str:
    """An enterprise build does not start once its licence is taken away."""
    container = builder.running()
    tag = tag_of(container.get("image", "")) or version_for_new(builder.program)
    had_license = any(each.lstrip("-").partition("=")[0] in _LICENSE_FLAGS for each in container.get("args", ()))
    return tag.replace("-enterprise", "") if had_license and not _has_license(builder) else tag


def _has_license(builder: PodBuilder) -> bool:
    return bool(license_of(builder)) or any(key.lstrip("-") in _LICENSE_FLAGS for key in builder.extra_args)


def _licensed(tag: str, builder: PodBuilder) -> str:
    found = _COMMUNITY.fullmatch(tag)
    return f"{found[1]}-enterprise{found[2] or ''}" if found and license_of(builder) else tag
