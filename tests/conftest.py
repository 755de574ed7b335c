import sys

from tests.control_plane.checkout import collections_path

sys.path.insert(0, str(collections_path()))
