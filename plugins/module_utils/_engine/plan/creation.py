"""Creates an object, on the condition that it does not exist."""

from __future__ import annotations

from ..._base.data import Manifest, with_metadata
from ..._base.fields.recorded_fields import with_record
from ..._cluster.client import Cluster, Write
from ..._cluster.discovery import Resource
from ..._cluster.errors import ApiError
from . import rejections


def only_if_absent(manifest: Manifest) -> Manifest:
    """No object has this resourceVersion. The server ignores it on create, and answers 409 if the object exists."""
    return with_metadata(manifest, resourceVersion="1")


def create_if_absent(cluster: Cluster, resource: Resource, manifest: Manifest, write: Write) -> Manifest:
    """Create an object that is never applied again. If it exists, the server's conflict is raised."""
    return create(cluster, resource, only_if_absent(manifest), write)


def create(cluster: Cluster, resource: Resource, body: Manifest, write: Write) -> Manifest:
    """`body` comes from `only_if_absent`."""
    try:
        return cluster.apply(resource, body, write)
    except ApiError as error:
        manifest = with_metadata(body, resourceVersion=None)
        if rejections.has_set_of_objects(error):
            return cluster.create(resource, with_record(manifest, manifest, write.manager), write)
        if rejections.refuses_resource_version(error):
            # Without force, an object that has appeared meanwhile keeps its values.
            return cluster.apply(resource, manifest, write, force=False)
        raise
