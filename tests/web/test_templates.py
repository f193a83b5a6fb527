"""Every word of a template is marked for translation."""

import re

import pytest
from jinja2 import nodes

from openinvest.web.rendering import environment

NAMES = {"openinvest", "API"}


@pytest.mark.parametrize("name", environment().list_templates())
def test_no_word_stands_bare_in_a_template(name):
    source, _, _ = environment().loader.get_source(environment(), name)
    tree = environment().parse(source)
    html = "".join(node.data for node in tree.find_all(nodes.TemplateData))
    labels = re.findall(r'(?:aria-label|title|placeholder)="([^"]*)"', html)
    shown = " ".join([re.sub(r"<[^>]*>", " ", html), *labels])
    assert set(re.findall(r"[A-Za-z]+", shown)) <= NAMES

    marked = set()
    for _, _, texts in environment().extract_translations(tree):
        marked.update(texts if isinstance(texts, tuple) else [texts])
    constants = [node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)]
    assert {text for text in constants if re.match("[A-Z][a-z]", text)} <= marked
