"""A bound on its own, with no study to name its indices."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from simstudy.errors import ParameterError, require
from simstudy.formula.order import CONSTANT, order_in_n
from simstudy.formula.tree import Node, names_in, parse
from simstudy.ladder import Axis, require_index_name
from simstudy.theory.claim import Claim
from simstudy.theory.symbols import INDIVIDUALS, LENGTHS
from simstudy.theory.theorem import Known, Theorem

_KEY = "--bound"


def claim_alone(bound: str, axes: Sequence[Axis], values: Mapping[str, Any], bandwidth: str | None) -> Claim:
    """What a bound claims.

    Args:
        bound: The formula.
        axes: Its free indices. With none, the index is n; or the bound's only other letter, which then tends to 0
            if the bound grows with it.
        values: Its other letters: numbers, formulas in those, or formulas in the indices, which make a path.
        bandwidth: A formula for h. None stands for the best one.
    """
    for axis in axes:
        require_index_name(axis.name, axis.name)
        require(axis.name not in values, axis.name, "is an index, so it cannot be given a value.")
    require(len({axis.name for axis in axes}) == len(axes), "--grows and --falls", "must name each index once.")
    if axes:
        return _claim(bound, axes, values, bandwidth)

    formulas = [bound, *(value for value in values.values() if isinstance(value, str))]
    letters = {name for formula in formulas for name in names_in(formula, _KEY)} - values.keys()
    if len(letters) != 1 or letters <= set(LENGTHS) or bandwidth:
        return _claim(bound, [Axis()], values, bandwidth)

    (name,) = letters
    with suppress(ParameterError):  # h^2 log(1/h) is no rate as h grows
        growing = _claim(bound, [Axis(name)], values, None)
        if growing.order is not None and growing.order <= CONSTANT:
            return growing
    return _claim(bound, [Axis(name, falls=True)], values, None)


def _claim(bound: str, axes: Sequence[Axis], values: Mapping[str, Any], bandwidth: str | None) -> Claim:
    """The claim in these axes, after each value that is a formula in them is substituted.

    If n is the only axis, N is a panel's number of individuals, and is fixed unless it is given.
    """
    params = dict(values)
    indices = [axis.name for axis in axes]
    individuals = None
    if list(axes) == [Axis()]:
        indices = list(LENGTHS)
        individuals = order_in_n(params.pop(INDIVIDUALS, 1), INDIVIDUALS)

    path: dict[str, Node] = {}
    for name, value in list(params.items()):
        if isinstance(value, str) and set(names_in(value, name)) & {*indices, *path}:
            path[name] = parse(params.pop(name), name, [*indices, *values]).substitute(path)
    formula = bound
    if path:
        formula = str(parse(bound, _KEY, names_in(bound, _KEY)).substitute(path))

    claim = Theorem(bound=formula, params=params).apply(Known(), bandwidth, individuals, key=_KEY, ladder=axes)
    require(not bandwidth or claim.bandwidth, "--bandwidth", "needs an index called n or T.")
    return replace(claim, formula=bound, parameters=claim.parameters | {name: values[name] for name in path})
