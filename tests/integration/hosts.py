"""Marks for the tests that hold for only one way to record, or only for root."""

import os

import pytest

valgrind_only = pytest.mark.parametrize("host", ["valgrind"], indirect=True)
native_only = pytest.mark.parametrize("host", ["native"], indirect=True)
needs_triggers = pytest.mark.usefixtures("triggers")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
