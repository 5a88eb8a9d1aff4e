"""Stationary processes: how to draw each, and what is known of it."""
