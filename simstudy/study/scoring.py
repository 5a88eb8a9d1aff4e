"""From the named quantities of some replications to columns of the long table, with the truth and the loss."""

import math
from collections.abc import Collection

import numpy as np

from simstudy.arrays import Array
from simstudy.errors import quote, shorten
from simstudy.long_table import Table
from simstudy.losses.losses import Given
from simstudy.study.quantities import Quantity

CURVE = "curve"  # the column that holds each replication's error at every point of a curve, or entry of an array
LONGEST = 256  # entries of an array that each get a column
_OF_THE_ESTIMATE = ("se", "low", "high")

Named = dict[str, Quantity]


def scored(named: Named, loss: Given) -> Table:
    """The columns of these quantities. With an estimate and a truth there is a loss, unless one is given already."""
    given_truth = named.get("truth")
    named = _matched_by_label(_with_inference(named))
    errors = {}
    if "estimate" in named and given_truth:
        estimates = named["estimate"].values
        if not estimates.size:
            raise ValueError("The estimate is empty.")
        truths = _shaped_like(named["estimate"], named["truth"], "truth").values
        if estimates.ndim > 1:
            errors[CURVE] = (estimates - truths).reshape(len(estimates), -1)
        if "loss" not in named:
            is_one_number = given_truth.values.ndim == 1
            named["loss"] = Quantity(loss.of_parameters(estimates, given_truth.values if is_one_number else truths))
    if "loss" in named and named["loss"].values.ndim > 1:
        raise TypeError(f"A loss is one number, and this one has the shape {named['loss'].values.shape[1:]}.")
    return _spread(named, may_omit=("estimate", "truth") if errors else ()) | errors


def apart_from(named: Named, taken: Collection[str]) -> Named:
    """The quantities, with an underscore after each name that is one of the table's own columns."""

    def free(name: str) -> str:
        new = name
        while new in taken or (new != name and new in named):
            new += "_"
        return new

    return {free(name): quantity for name, quantity in named.items()}


def _with_inference(named: Named) -> Named:
    """The quantities, checked, and with a lone end of an interval made one-sided."""
    named = dict(named)
    for end, other, infinity in (("low", "high", math.inf), ("high", "low", -math.inf)):
        if end in named:
            named.setdefault(other, Quantity(np.full(len(named[end].values), infinity)))
    if "se" in named and (named["se"].values < 0).any():
        raise ValueError("A standard error cannot be negative.")
    if "p_value" in named and (np.abs(named["p_value"].values - 0.5) > 0.5).any():
        raise ValueError("A p-value must lie between 0 and 1.")
    return named


def _matched_by_label(named: Named) -> Named:
    """The estimate, its truth and its inference with their entries in one order: the truth's, if that has labels."""
    arrays = [key for key in ("estimate", "low", "high") if key in named and named[key].values.ndim > 1]
    if not arrays:
        return named
    related = [key for key in ("truth", "estimate", *_OF_THE_ESTIMATE) if key in named]
    labels = next(filter(None, (named[key].labels for key in related)), None)
    for key in related:
        named[key] = _in_order(named[key], labels, key)
    model = named[arrays[0]]
    for key in related:
        named[key] = _shaped_like(model, named[key], key)
    for key in named.keys() & {"p_value", "df"}:
        if named[key].values.shape == model.values.shape:
            named[key] = _in_order(named[key], labels, key)
    return named


def _in_order(quantity: Quantity, labels: tuple[str, ...] | None, key: str) -> Quantity:
    if labels is None or quantity.labels is None:
        fits = labels is not None and quantity.values.shape[1:] == (len(labels),)
        return quantity._replace(labels=labels) if fits else quantity
    if set(quantity.labels) != set(labels):
        raise ValueError(f"The {key} has the labels {shorten(quantity.labels)}, and not {shorten(labels)}.")
    place = {label: position for position, label in enumerate(quantity.labels)}
    return Quantity(quantity.values[:, [place[label] for label in labels]], labels)


def _shaped_like(estimate: Quantity, other: Quantity, key: str) -> Quantity:
    """A quantity with an entry for each of the estimate's. A single number serves them all."""
    shape = estimate.values.shape
    if other.values.shape == shape:
        return other
    if other.values.ndim > 1:
        raise ValueError(f"The estimate has shape {shape[1:]}, and its {key} {other.values.shape[1:]}.")
    return Quantity(np.broadcast_to(other.values, shape[::-1]).T, estimate.labels)


def _spread(named: Named, may_omit: Collection[str]) -> Table:
    """A column for each number. An array's entries become name[0], name[1], ... or name[label]."""
    columns: dict[str, Array] = {}
    for name, (values, labels) in named.items():
        entries = values.reshape(len(values), values[0].size)
        if values.ndim == 1:
            columns[name] = values
        elif entries.shape[1] <= LONGEST:
            columns |= {f"{name}[{label}]": entry for label, entry in zip(labels or range(LONGEST), entries.T)}
        elif name not in may_omit:
            raise ValueError(f"The quantity {quote(name)} has {values[0].size:,} entries; at most {LONGEST} are kept.")
    return columns
