"""Ansible imports this package before any action, and so before the code that the actions use."""

from __future__ import annotations

from ..plugin_utils.bytecode import cache_bytecode

cache_bytecode()
