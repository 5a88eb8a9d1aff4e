"""The reproduction of the two papers."""
