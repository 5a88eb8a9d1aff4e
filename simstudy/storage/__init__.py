"""The run folder and its formats, and other people's tables."""
