"""`/api` answers for some accounts as the command line does."""

from tests.accounts.household import declare


def test_routes_take_accounts_and_an_owner(server, cli):
    declare(cli, "A", "B", C={"owner": "Cy"})
    for name, amount in (("A", 1), ("B", 20), ("C", 300)):
        cli(f"deposit -c USD -a {amount} --account {name}")
    site = server.show(cli.home)
    assert site.get("/api/status?account=a&account=b").json()["total_assets"] == 21
    assert site.get("/api/performance?owner=cy").json()["nav"] == 300
    assert site.get("/api/history?account=B").json()["scope"] == ["B"]
