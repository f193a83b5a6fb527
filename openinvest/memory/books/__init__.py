"""portfolio.md, the ledger, and the files that say how holdings are named and priced."""
