"""The outside services that prices, news and macro series come from."""
