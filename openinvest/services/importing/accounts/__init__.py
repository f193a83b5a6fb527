"""Importing into declared accounts, and exporting some of them."""
