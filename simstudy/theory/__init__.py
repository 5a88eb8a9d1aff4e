"""Theorems as data, and what they claim of one study."""
