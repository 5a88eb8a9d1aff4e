"""One result, from its stored losses and its record. No simulation and no user code runs here."""

from dataclasses import replace

from simstudy.analysis import result
from simstudy.analysis.fit import Fit
from simstudy.analysis.record import Record, Table
from simstudy.plain import plain, typed


def assess(table: Table, record: Record) -> Fit:
    """Judge the losses in `table` against the claim in `record`."""
    axis = record.axes[0]
    stated = {key: value for key, value in plain(record).items() if value is not None}
    stated.pop("exact", None)
    if record.theory:
        stated["orders"] = {"loss": [str(power) for power in tuple(record.theory.order)[:3]]}
    sizes = table[axis.name] ** (-1.0 if axis.falls else 1.0)
    found = result.assess({**table, "n": sizes}, stated) | {"theory": None}
    fit = typed(found, Fit)
    return replace(
        fit,
        theory=record.theory,
        axes=record.axes,
        model=record.model,
        estimator=record.estimator,
        limit=fit.exponent,
        limit_interval=fit.interval,
        rows=table,
    )
