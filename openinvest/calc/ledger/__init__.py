"""From ledger rows to balances and lots, and back."""
