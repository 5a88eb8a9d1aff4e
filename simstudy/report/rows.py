"""Results as rows of text, shared by every table."""

from typing import Any

Result = dict[str, Any]
HEADINGS = ("Study", "Theory", "Measured", "95% interval", "Verdict", "Sharpness", "Expected")


def number(value: float | None, form: str = ".3f") -> str:
    return "" if value is None or value != value else format(value, "z" + form)


def interval(result: Result) -> str:
    return " to ".join(map(number, result.get("interval") or ()))


def verdict(result: Result) -> str:
    return ", ".join(filter(None, [result["verdict"] or "measured", result["sharpness"]]))


def rests_on_exact(result: Result) -> bool:
    return bool((result.get("exact") or {}).get("decides"))


def headline(result: Result) -> str:
    return f"{result['label']}: {verdict(result)}. {result['reason']}"


def overview(result: Result) -> list[str]:
    """A row under HEADINGS. A star marks a verdict that rests on the exact risk."""
    exponents = [number(result.get(key)) for key in ("theory_exponent", "exponent")]
    return [
        result["label"],
        *exponents,
        interval(result),
        (result["verdict"] or "") + "*" * rests_on_exact(result),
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
            lines += [] if "risk" in term else [f"{name.capitalize()} part: 0, up to rounding."]
            continue
        against = f" against {number(term['theory_exponent'])}: {verdict(term)}" if term["verdict"] else ""
        lines.append(f"{name.capitalize()} part: exponent {number(term['exponent'])}{against}.")
    if result.get("bandwidth_exponent") is not None and result["bandwidth"]["chosen"]:
        lines.append(f"Bandwidth: exponent {number(result['bandwidth_exponent'])}.")
    return lines


def theory(described: dict[str, Any]) -> list[tuple[str, str]]:
    """What `simstudy theory` says, as labelled lines."""
    templates = {
        "Theorem": "{theorem}",
        "Bound": "{formula}  ({mode})",
        "With": ", ".join(f"{name} = {value}" for name, value in described["parameters"].items()),
        "Terms": "{bound}",
        "Bandwidth": described["bandwidth"] and "h ~ {bandwidth}",
        "Rate": "{rate}, so the exponent is {exact_exponent} = {theory_exponent:.4g}",
        "Dominant": " and ".join(described["dominant"]),
        "Best bandwidth": described["best_bandwidth"] and "h ~ {best_bandwidth}, with the rate {best_rate}",
        "Individuals": described["smallest_kappa"]
        and "N = n^({smallest_kappa}) is enough for the exponent {exponent_at_smallest_kappa}",
    }
    return [(name, text.format_map(described)) for name, text in templates.items() if text]
