"""Racer as one half of a team, whose other half is a person or any agent."""
