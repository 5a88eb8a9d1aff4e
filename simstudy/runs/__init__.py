"""Runs in folders: their formats, and resuming, sweeping and checking them."""
