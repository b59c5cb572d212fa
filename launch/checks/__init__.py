"""`--check` for planners and for levels: finds what would go wrong, before a benchmark does."""
