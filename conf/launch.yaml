# What a launcher passes to each job of a sweep: the number of its cell.
cell: 0
