"""Homes with declared accounts."""

import json


def declare(cli, *names, **with_keys):
    """Write accounts.md as a person would: `declare(cli, "Bank", ISA={"tax": "exempt"})`."""
    accounts = {**{name: {} for name in names}, **with_keys}
    lines = [f"  - {json.dumps({'name': name, **keys})}" for name, keys in accounts.items()]
    (cli.memory / "accounts.md").write_text("\n".join(["---", "accounts:", *lines, "---", ""]))
