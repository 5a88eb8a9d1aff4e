"""What people read: the terminal, figures, LaTeX, CSV and the page. All of it is made from stored results."""

from simstudy.report.folder import write

__all__ = ["write"]
