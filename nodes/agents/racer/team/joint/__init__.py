"""Manoeuvres of both characters at once. Each kind is one file, and is named in `kinds.py`."""
