"""`gf play`: people play level after level in a browser, alone or with an agent."""
