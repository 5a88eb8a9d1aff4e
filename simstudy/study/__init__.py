"""A study as a value, and what one of its replications computes."""
