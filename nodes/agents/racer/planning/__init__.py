"""Makes the value table: the expected time to finish, from every place where a character can stand."""
