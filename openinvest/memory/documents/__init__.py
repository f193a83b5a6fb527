"""YAML that people edit: read as typed, and changed without respelling."""
