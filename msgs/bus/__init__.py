"""The bus: how nodes find each other, and their ZeroMQ sockets. docs/messages.md has the protocol."""
