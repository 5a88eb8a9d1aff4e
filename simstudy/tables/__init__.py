"""Other people's result files, read into tables of sizes and losses."""
