"""Accounts: declaring them, and what each one holds."""
