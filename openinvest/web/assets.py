"""The scripts and styles that pages load, all from installed packages."""

import hashlib
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

STATIC = Path(__file__).with_name("static")


def plotly_script() -> Path:
    """Find plotly's script without importing plotly, of which only this file is used."""
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def asset_path(name: str) -> Path:
    """Find a script, a style sheet or an icon on disk."""
    if name == "plotly.min.js":
        return plotly_script()
    return STATIC / name


@cache
def asset_url(name: str) -> str:
    """Give an address that changes with the file, so that browsers may keep it."""
    digest = hashlib.sha256(asset_path(name).read_bytes()).hexdigest()
    return f"/static/{name}?v={digest[:10]}"


@cache
def map_style_ids() -> list[str]:
    """List the element ids that stop plotly inlining its map styles, which the policy forbids."""
    return re.findall(r'getElementById\("([0-9a-f]{64})"\)', plotly_script().read_text("utf-8"))
