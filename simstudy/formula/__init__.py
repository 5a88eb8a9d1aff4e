"""One parser for bounds, truths and numbers. Nothing is ever evaluated as Python."""
