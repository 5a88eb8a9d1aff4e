"""What people read: the terminal, figures, LaTeX, CSV and the page. All of it is made from stored results."""

from simstudy.report.folder import write, write_collection
from simstudy.report.summary import Member, Summary

__all__ = ["Member", "Summary", "write", "write_collection"]
