"""A study: its parts, checked against each other, and what one replication computes."""
