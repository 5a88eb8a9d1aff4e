"""Hard limits on input, well above real use. Past them a request is refused before any work."""

SIZE = int(1e30)  # n, as a float holds it; by paths, memory binds long before
SIZES = 200  # rungs of a ladder
REPLICATIONS = 10**7  # per size
STORED_LOSSES = 5 * 10**7  # over all sizes of one run
DIMENSION = 6
DEGREE = 6
GRID_POINTS = 5 * 10**6
SWEEP_CELLS = 1000  # also the groups of one `fit`
JOBS = 1024
FORMULA_LENGTH = 1000  # characters
FORMULA_DEPTH = 60
BOUND_TERMS = 40
STUDY_BYTES = 10**6
COLUMNS = 5000  # of a table
