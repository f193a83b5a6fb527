"""Prices, news and macro series: fetching, importing and listing them."""
