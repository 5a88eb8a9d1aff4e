"""Models: what is observed, and what is true."""
