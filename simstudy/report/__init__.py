"""The terminal, figures, LaTeX, CSV and HTML. This layer reads only stored results."""
