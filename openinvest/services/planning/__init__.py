"""Targets, rebalancing and scenarios. Nothing here books a trade."""
