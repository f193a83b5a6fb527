"""The cost of positions in accounts that sell by lots."""
