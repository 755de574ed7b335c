"""Runs the registry's controllers on watch events. Nothing here knows what any of them does.

settings.py     the settings file becomes each controller's arguments
loop.py         when a controller runs
process.py      one run, in a process of its own that asks before each request
fork_server.py  where those processes come from
reads.py        what a run has read, which is what is watched afterwards
interests.py    the watches that this takes, and the events that matter     (pure)
kept_lists.py   the long lists that one run leaves to the next
watches.py      those watches, and the kinds that the server serves
"""
