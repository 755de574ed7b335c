"""Ansible imports this package before any action. It imports the code that they all use."""

from __future__ import annotations

from importlib import import_module

from ..plugin_utils.bytecode import cached_bytecode, has_bytecode

with cached_bytecode():
    # Without bytecode that would be a large part of a quiet run, so each task that has work to do loads the rest.
    if has_bytecode(import_module("..plugin_utils.action", __name__)):
        import_module("..module_utils._engine", __name__).load_engine()
