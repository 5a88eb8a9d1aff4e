"""A fit's words in a figure."""

from simstudy.errors import capitalised
from simstudy.rates.fit import EXACT_RISK, Fit
from simstudy.report.figures.canvas import wrapped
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


def rate_in_mathtext(fit: Fit) -> str | None:
    """The claimed rate, if it is short enough."""
    if fit.theory is None or len(fit.theory.rate) > _LONGEST_FORMULA:
        return None
    math = typeset(fit.theory.rate, small=True)
    return f"${math.tex}$" if math else None


def claimed_label(fit: Fit) -> str:
    return f"claimed {rate_in_mathtext(fit) or number(fit.theory_exponent)}"
