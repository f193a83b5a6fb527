"""A gap says which days it lacks, since the gate does not see a price of the trade's own day."""


def test_a_price_and_rate_of_the_same_day_are_not_said_to_be_absent(cli):
    cli.script(
        """
        deposit -c USD -a 1000
        deposit -c GBP -a 10000
        prices set GBPUSD=X 1.33
        prices set SHEL.L 24.5 -c GBP
        """
    )
    gaps = cli("check SHEL.L 400 24.5 -c GBP")["risk"]["data_gaps"]
    assert [gap["message"] for gap in gaps] == [
        "No GBP/USD rate up to 2025-06-29 is stored, so what is in GBP is left out.",
        "No price of SHEL.L before 2025-06-30 is stored.",
    ]
    cli("prices set GBPUSD=X 1.33 --trade-date 2025-06-29")
    assert cli("check SHEL.L 400 24.5 -c GBP", code=3)["risk"]["decision"] == "restrict"
