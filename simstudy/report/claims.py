"""What a claim says, as labelled lines of words and formulas."""

from dataclasses import dataclass

from simstudy.theory.claim import Claim


@dataclass(frozen=True)
class Typeset:
    """Text that the page typesets, and the terminal prints as it is."""

    text: str

    def __str__(self) -> str:
        return self.text


Line = list[str | Typeset]


def lines(claim: Claim) -> dict[str, Line]:
    """A claim's theorem, bound, bandwidth and rate, by their labels, as far as it has them."""
    found: dict[str, Line] = {
        "Theorem": [claim.theorem],
        "Bound": [Typeset(claim.formula), f"  ({claim.mode})"],
        "With": _listed([[Typeset(name), " = ", Typeset(value)] for name, value in claim.parameters.items()], ", "),
    }
    if claim.bandwidth:
        found["Terms"] = [Typeset(claim.bound)]
        found["Bandwidth"] = [Typeset("h"), " ~ ", Typeset(claim.bandwidth)]
    found["Rate"] = [Typeset(claim.rate), _exponent(claim)]
    found |= {f"Along {name}": [Typeset(order)] for name, order in claim.along.items()}
    if claim.dominant != (claim.bound,):
        found["Dominant"] = _listed([[Typeset(term)] for term in claim.dominant], " and ")
    if claim.best_bandwidth and claim.best_rate:
        found["Best bandwidth"] = [
            Typeset("h"),
            " ~ ",
            Typeset(claim.best_bandwidth),
            ", with the rate ",
            Typeset(claim.best_rate),
        ]
    if claim.smallest_kappa:
        enough = f" is enough for the exponent {claim.exponent_at_smallest_kappa}"
        found["Individuals"] = ["N = ", Typeset(f"n^({claim.smallest_kappa})"), enough]
    return {name: line for name, line in found.items() if line}


def _exponent(claim: Claim) -> str:
    if claim.theory_exponent is None or (claim.order and claim.order.rate):
        return ""
    decimal = f"{claim.theory_exponent:.4g}"
    if claim.exact_exponent in (None, decimal):
        return f", so the exponent is {decimal}"
    return f", so the exponent is {claim.exact_exponent} = {decimal}"


def _listed(items: list[Line], between: str) -> Line:
    return [piece for item in items for piece in [between, *item]][1:]
