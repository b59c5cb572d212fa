"""Level files, and the bundled worlds."""
