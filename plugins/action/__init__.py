"""Ansible imports this package before any action. It imports the code that they all use."""

from __future__ import annotations

from importlib import import_module

from ..plugin_utils.bytecode import cached_bytecode

with cached_bytecode():
    import_module("..plugin_utils.action", __name__)
