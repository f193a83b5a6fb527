"""Fixtures for the tests of the manual's own test."""

from tests.manual.terminal import reader

__all__ = ["reader"]
