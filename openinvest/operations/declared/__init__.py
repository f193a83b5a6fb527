"""The declarations, a module for each group. They import no service, so start-up stays quick."""
