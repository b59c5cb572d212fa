"""`gf report`, and a benchmark's table: statistics, comparisons and charts."""
