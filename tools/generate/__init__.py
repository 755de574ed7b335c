"""Writes the files that follow from the modules' documentation."""

import sys

from tools.control_plane.checkout import collections_path

NOTICE = "Written by `make generate`. Edit the module or the registry, not this file."

sys.path.insert(0, str(collections_path()))
