"""Importing matplotlib under whatever back end the host has named."""

import os
import sys
from contextlib import suppress


def import_matplotlib() -> None:
    """Our figures need no back end, but matplotlib refuses to load if MPLBACKEND names one that it cannot find.

    Jupyter exports its own to every command, also to those of other environments. A back end that exists is kept.
    """
    if "matplotlib" in sys.modules or not os.environ.get("MPLBACKEND"):
        return
    named = os.environ.pop("MPLBACKEND")
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = named
    with suppress(ValueError):
        matplotlib.rcParams["backend"] = named
