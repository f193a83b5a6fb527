"""Recording what happened: money, trades, income, corporate actions and their corrections."""
