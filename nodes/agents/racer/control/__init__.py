"""Plays a value table, by a search among manoeuvres on every few frames."""
