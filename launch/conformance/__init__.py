"""`gf planners --check`: finds what would go wrong with a plug-in, before a benchmark does."""
