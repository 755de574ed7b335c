"""Charts, as real Helm releases. Helm renders them, and the engine does the rest. Read in this order:

options.py    one entry of the option `helm`
helm.py       has the real Helm render a revision
records.py    a release's history, stored as Helm stores it
revision.py   one revision: its objects and its hooks
planning.py   decides between an install, an upgrade, a rollback and leaving the release as it is
reconstruction.py  the first revision of a chart that was applied without a record
lifecycle.py  begins and ends a revision, or uninstalls the release
hooks.py      runs the hooks of one event
members.py    what Helm's ownership means for the release's objects
crds.py       the folder crds/
"""
