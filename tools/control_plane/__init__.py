"""The collection's throwaway control plane, and what the demo, the tests and the benchmarks add to it."""

from pathlib import Path

# The shipped files are found under this name too, which works before the checkout is linked in as a collection.
__path__.append(str(Path(__file__).resolve().parents[2] / "plugins" / "plugin_utils" / "control_plane"))
