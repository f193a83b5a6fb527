"""Values over time, and the returns that follow from them."""
