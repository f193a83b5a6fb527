"""A holding's weight reads the same on every page."""

import re

import pytest


@pytest.fixture
def acme_at_6_046_percent(cli):
    """Rounded to two places and then to one, its weight would be 6.1%."""
    cli.script("""
        deposit -c USD -a 100000
        prices set ACME 60.46 -c USD
        buy ACME 100 60.46
    """)
    return cli


@pytest.mark.parametrize("path", ["/", "/holdings", "/holdings/ACME", "/risk"])
def test_a_weight_is_rounded_once(site, acme_at_6_046_percent, path):
    page = site.show(acme_at_6_046_percent.home).get(path).text
    assert set(re.findall(r"\b6\.[01]%", page)) == {"6.0%"}


def test_the_terminal_rounds_it_alike(acme_at_6_046_percent):
    table = acme_at_6_046_percent.text("status --table")
    assert re.findall(r"\b6\.[01]%", table) == ["6.0%"]
