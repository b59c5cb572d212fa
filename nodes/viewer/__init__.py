"""The viewer node, its web server and its page."""
