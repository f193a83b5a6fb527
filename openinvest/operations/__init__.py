"""Everything that can be asked of openinvest, declared once for every door."""
