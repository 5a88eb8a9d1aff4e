"""The stored JSON of format 1, as later formats hold it. Files are migrated as they are read, and not rewritten.

Format 1 had one model, one estimator and the index n. Its table lacks the columns that name the first two.
"""

from typing import Any

from simstudy.rates.fit import EXACT_RISK, SIMULATION

Stored = dict[str, Any]


def manifest(stored: Stored) -> Stored:
    """run.json, without its origin: under today's defaults it would resolve to another config."""
    migrated = stored | {
        "origin": None,
        "members": {name: manifest(each) for name, each in stored.get("members", {}).items()},
    }
    if "config" in stored:
        from simstudy.config import migrate

        migrated["config"] = migrate(stored["config"])
    return migrated


def _order(powers: list[str]) -> Stored:
    return dict(zip(("power", "log", "loglog"), powers))


def record(stored: Stored, config: Stored) -> Stored:
    """record.json. `config` is the run's, or empty for a fit."""
    theory = None
    if orders := stored.get("orders"):
        theory = stored["theory"] | {
            "order": _order(orders["loss"]),
            "bias_order": _order(orders.get("bias", orders["loss"])),
            "stochastic_order": _order(orders.get("stochastic", orders["loss"])),
        }
    names = {part: config.get(part, {}).get("name", "") for part in ("model", "estimator")}
    given = {key: value for key, value in stored.items() if value is not None}
    return {"sizes": None, "indices": ["n"], "records": [given | names | {"theory": theory}]}


def fit(stored: Stored) -> Stored:
    """An entry of summary.json."""
    basis = EXACT_RISK if (stored.get("exact") or {}).get("decides") else SIMULATION
    return stored | {"theory": stored.get("theory") or None, "basis": basis}


def summary(stored: Stored) -> Stored:
    """summary.json."""
    return stored | {"results": [fit(result) for result in stored["results"]]}


def baseline_entry(stored: Stored) -> Stored:
    """One study of a baseline. It kept no single losses, so it cannot be compared in pairs."""
    results = [stored["result"]] if "result" in stored else []
    return {"study": stored["study"], "overrides": stored["overrides"], "results": results}
