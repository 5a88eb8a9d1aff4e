"""Results as rows of text, shared by every table."""

from typing import Any

Result = dict[str, Any]
HEADINGS = ("Study", "Theory", "Measured", "95% interval", "Verdict", "Sharpness", "Expected")


def number(value: float | None, form: str = ".3f") -> str:
    return "" if value is None or value != value else format(value + 0.0, form)


def interval(result: Result) -> str:
    return " to ".join(map(number, result.get("interval") or ()))


def overview(result: Result) -> list[str]:
    """A row under HEADINGS. A star marks a verdict that rests on the exact risk."""
    star = "*" * bool((result.get("exact") or {}).get("decides"))
    exponents = [number(result.get(key)) for key in ("theory_exponent", "exponent")]
    return [
        result["label"],
        *exponents,
        interval(result),
        (result["verdict"] or "") + star,
        result.get("sharpness") or "",
        result["expected"] or "",
    ]


def ladder(result: Result) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of one result's table by size, without the columns that would be empty."""
    sizes, terms = result["sizes"], result.get("terms", {})
    local = dict(zip(result["sizes_used"][1:], result.get("local_exponents", ())))
    columns = {
        "n": [f"{n:,}" for n in sizes],
        "Reps": [f"{count:,}" for count in result["replications"]],
        "Failed": [f"{count:,}" for count in result["failed"]] if any(result["failed"]) else [],
        "Risk": [number(value, ".4g") for value in result["risk"]],
        "s.e.": [number(value, ".2g") for value in result["risk_se"]],
        "Exact": [number(value, ".4g") for value in (result.get("exact") or {}).get("risk", ())],
        "Bias": [number(value, ".3g") for value in terms.get("bias", {}).get("risk", ())],
        "Stochastic": [number(value, ".3g") for value in terms.get("stochastic", {}).get("risk", ())],
        "h": [number(value, ".3g") for value in result.get("bandwidth", {}).get("values", ())],
        "Local": [number(local.get(n), ".2f") for n in sizes],
    }
    kept = {name: cells for name, cells in columns.items() if any(cells)}
    return list(kept), [list(row) for row in zip(*kept.values())]


def parts(result: Result) -> list[str]:
    """A line each for the bias, the stochastic part and the bandwidth."""
    lines = []
    for name, term in result.get("terms", {}).items():
        if term["exponent"] is None:
            lines.append(f"{name.capitalize()} part: 0, up to rounding.")
            continue
        against = (
            f" against {number(term['theory_exponent'])}: {', '.join(filter(None, [term['verdict'], term['sharpness']]))}"
            if term["verdict"]
            else ""
        )
        lines.append(f"{name.capitalize()} part: exponent {number(term['exponent'])}{against}.")
    if result.get("bandwidth_exponent") is not None and result["bandwidth"]["chosen"]:
        lines.append(f"Bandwidth: exponent {number(result['bandwidth_exponent'])}.")
    return lines


def theory(described: dict[str, Any]) -> list[tuple[str, str]]:
    """What `simstudy theory` says, as labelled lines."""
    lines = {
        "Theorem": described["theorem"],
        "Bound": f"{described['formula']}  ({described['mode']})",
        "With": ", ".join(f"{name} = {value}" for name, value in described["parameters"].items()),
        "Terms": described["bound"],
        "Bandwidth": described["bandwidth"] and f"h ~ {described['bandwidth']}",
        "Rate": f"{described['rate']}, so the exponent is {described['exact_exponent']} = {described['theory_exponent']:.4g}",
        "Dominant": " and ".join(described["dominant"]),
        "Best bandwidth": described["best_bandwidth"]
        and f"h ~ {described['best_bandwidth']}, with the rate {described['best_rate']}",
        "Individuals": described["smallest_kappa"]
        and f"N = n^({described['smallest_kappa']}) is enough for the exponent {described['exponent_at_smallest_kappa']}",
    }
    return [(name, text) for name, text in lines.items() if text]
