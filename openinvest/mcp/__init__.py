"""The MCP server: the operations offered to agents as tools, and the memory files as resources."""
