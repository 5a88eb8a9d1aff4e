"""Theorems as data, and exact risks."""
