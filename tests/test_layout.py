"""Folders stay small enough to take in at a glance."""

from collections import Counter
from pathlib import Path

import openinvest


def test_no_folder_has_many_more_than_twenty_modules():
    modules = Path(openinvest.__file__).parent.rglob("[!_]*.py")
    sizes = Counter(module.parent for module in modules)
    assert len(sizes) > 30
    assert {folder: size for folder, size in sizes.items() if size > 22} == {}
