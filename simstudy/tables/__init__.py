"""Other people's results, judged and tabulated. Every file takes one way in:

1. `formats`: a library's reader gives a grid of cells, or columns that already have names.
2. `grid`: the header and the rows of data are found in a grid, which gives a `Sheet`.
3. `shapes`: the sheets become one long table, with its sizes in a column.
4. `roles`: each column gets its part, and `pooling` asks about those that get none.

`referee` then judges each `series` of that table, as `fit` does for arrays, and `table` gives its measures.
Wherever a table can be read in two ways, reading stops with a question that names the option which settles it.
"""
