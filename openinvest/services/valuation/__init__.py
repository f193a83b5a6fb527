"""What the portfolio is worth, and how it has done."""
