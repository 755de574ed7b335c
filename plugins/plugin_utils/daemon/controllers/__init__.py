"""Runs the registry's controllers on watch events. Nothing here knows what any of them does.

settings.py   the settings file becomes each controller's arguments
arguments.py  checks a value as Ansible would, since the daemon runs without it
loop.py       when a controller runs
process.py    one run, in a process of its own that asks before each request
reads.py      what a run has read, which is what is watched afterwards
watches.py    those watches, and the kinds that the server serves
"""
