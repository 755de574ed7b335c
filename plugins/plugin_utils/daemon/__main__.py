"""python -m ansible_collections.steadystate.k8s.plugins.plugin_utils.daemon"""

from __future__ import annotations

import argparse
import importlib.util
import os
import signal
import sys
from collections.abc import Sequence

from ...module_utils._base.errors import InputError, SteadyStateError
from ...module_utils._base.redaction import Redactor
from ...module_utils._cluster.settings import connection_variables
from ..settings_listing import listing
from ..version import collection_version
from .flags import defaults, read_flags, values_in
from .options import Options

_PACKAGES = ("aiohttp", "jsonpatch", "prometheus_client")


def main(arguments: Sequence[str]) -> int:
    """Return 0 after a signal, 2 for a bad flag, and 1 if the daemon cannot start or go on."""
    redact = Redactor(*values_in(arguments), connection_variables(os.environ))
    try:
        flags = read_flags(arguments)
        if flags.version:
            print(collection_version())
            return 0
        if flags.print_defaults:
            print(listing(defaults(), flags.print_defaults))
            return 0
        return _serve(flags, Options.of(flags), redact)
    except SteadyStateError as error:
        print(" ".join(redact(str(error)).splitlines()), file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1


def _serve(flags: argparse.Namespace, options: Options, redact: Redactor) -> int:
    if missing := [name for name in _PACKAGES if importlib.util.find_spec(name) is None]:
        raise SteadyStateError(
            f"The daemon needs {', '.join(missing)}. Install deploy/daemon/requirements.txt with pip."
        )
    # Until the listeners are up there is nothing to finish.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, frame: sys.exit(0))
    # These imports are late so that --version and flag errors are fast, and work without those packages.
    from .service import Service
    from .settings_watch import SettingsWatch

    return Service(SettingsWatch(flags, options), redact).run()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
