"""The words of a figure."""

from simstudy.errors import capitalised
from simstudy.ladder import show
from simstudy.rates.fit import EXACT_RISK, Fit
from simstudy.report.characters import GREEK
from simstudy.report.figures.canvas import literal, wrapped
from simstudy.report.formulas import typeset
from simstudy.report.tables import number

_LONGEST_FORMULA = 48  # characters that, once typeset, still fit a legend


def verdict_title(fit: Fit) -> str:
    if fit.verdict is None:
        return wrapped(fit.label)
    basis = ", by the exact risk" if fit.basis == EXACT_RISK else ""
    return wrapped(f"{fit.label}: {fit.verdict}{basis}")


def risk_label(fit: Fit) -> str:
    loss = (fit.loss or "error").split(" part of the ")[-1]
    if fit.quantile == 0.5:
        name = f"Median {loss}"
    elif fit.quantile:
        name = f"{fit.quantile:g}-quantile of the {loss}"
    elif fit.interval_from == "replications":
        name = f"Mean {loss}"
    else:
        name = capitalised(loss)
    return wrapped(name, 2.1, lines=2)


def index_label(name: str) -> str:
    """The label of an axis that holds an index or a parameter."""
    return "Sample size n" if name == "n" else literal(GREEK.get(name, name))


def place(name: str, value: float) -> str:
    """The value of an index or a parameter, as in θ = 0.5."""
    return f"{GREEK.get(name, name)} = {show(value).replace('-', '−')}"


def mathtext(formula: str | None) -> str | None:
    """A formula as matplotlib typesets it, if it is short enough."""
    tex = typeset(formula, small=True) if formula and len(formula) <= _LONGEST_FORMULA else None
    return f"${tex}$" if tex else None


def claimed_label(fit: Fit) -> str:
    return f"claimed {mathtext(fit.theory.rate if fit.theory else None) or number(fit.theory_exponent)}"
