"""portfolio.md in a home that declares accounts. Other homes never import this."""
