"""Losses: how far an estimate is from the truth."""
