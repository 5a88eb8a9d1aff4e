"""Rate fits and verdicts. This layer knows only tables of sizes and losses."""
