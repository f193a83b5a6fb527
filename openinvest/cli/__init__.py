"""The command line: each operation as a command, and its result as tables or JSON."""
