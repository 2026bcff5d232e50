"""Everything that is kept in Redis, and the format that it is kept in."""
