"""Message types, the table of topics, the bus and the log format."""
