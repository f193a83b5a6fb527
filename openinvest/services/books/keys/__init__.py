"""Idempotency keys: what each is bound to, and answering a repeat."""
