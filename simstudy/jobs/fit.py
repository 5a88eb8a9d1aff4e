"""Verdicts on results that were simulated elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np

from simstudy import files
from simstudy.analysis.result import EXPECTATIONS
from simstudy.analysis.verdict import check_settings
from simstudy.arrays import Array
from simstudy.errors import require, require_option
from simstudy.formula.order import order_in_n
from simstudy.jobs import publish
from simstudy.jobs.single import Summary
from simstudy.storage import folders
from simstudy.storage.store import LOSSES, Table, write_table
from simstudy.theory.theorem import Known, Theorem


def record_for(
    rate: str | None, quantile: float | None, tolerance: float, expect: str, key: str = "rate"
) -> dict[str, Any]:
    """What `assess` needs beside the table, checked before any table is read."""
    check_settings(tolerance, quantile)
    require_option("expect", expect, EXPECTATIONS)
    record: dict[str, Any] = {"quantile": quantile, "tolerance": tolerance, "expect": expect}
    if rate is not None:
        order = order_in_n(rate, key)
        require(
            any(order) or "n" in str(rate) or "T" in str(rate), key, f"must be a formula in n, such as n^(-{rate})."
        )
        record |= {
            "orders": {"loss": order.stored()},
            "theory": Theorem(bound=str(rate)).apply(Known(), None).describe(),
        }
    return record


def losses(values: Array, truth: float | None, loss: str | None, key: str, option: str = "") -> tuple[Array, str]:
    """Errors as losses, with the loss's name. Signed errors are ambiguous until a loss is chosen."""
    if loss is not None:
        require_option(f"{option}loss", loss, ["abs", "squared"])
    require(truth is None or np.isfinite(truth), f"{option}truth", "must be a finite number.")
    if loss is None and truth is None:
        hint = "--loss abs or --loss squared" if option else "loss='abs' or loss='squared'"
        require(
            not (values < 0).any(),
            key,
            f"has negative values. Add {hint} for signed errors, and {option}truth for raw estimates.",
        )
        return values, "error"
    with np.errstate(over="ignore"):
        errors = np.abs(values - (truth or 0))
        return (errors**2, "squared error") if loss == "squared" else (errors, "absolute error")


def check_table(table: Table, record: dict[str, Any], key: str) -> None:
    repeated = len(np.unique(table["n"])) < len(table["n"])
    require(repeated or not record["quantile"], "quantile", "needs a row per replication, and there is one per size.")
    require(np.isfinite(table["loss"]).any(), key, "holds no finite value.")
    if "orders" in record:
        order_in_n(record["theory"]["formula"], "rate").require_defined(table["n"].min(), "n")


def _save(folder: Path, table: Table, record: dict[str, Any], manifest: dict[str, Any]) -> None:
    folder.mkdir(exist_ok=True)
    write_table(folder / LOSSES, table)
    files.write_json(folder / folders.MANIFEST, manifest)
    files.write_json(folder / folders.RECORD, record)


def store(
    fits: list[tuple[Table, dict[str, Any]]], about: dict[str, Any], out: str | Path | None
) -> tuple[Summary, Path]:
    """Write each table with its record, and report on them. `about` has the label and the command."""
    manifest: dict[str, Any] = about | {"kind": "fit"}
    if len(fits) == 1:
        _save(folder := folders.begin(out, manifest), *fits[0], manifest)
    else:
        members = [{"kind": "fit", "label": record["label"], "command": about["command"]} for _, record in fits]
        manifest = folders.collection("fit", about["label"], about["command"], members) | manifest
        folder = folders.begin(out, manifest)
        for (name, member), fit in zip(manifest["members"].items(), fits):
            _save(folder / name, *fit, member)
    files.write_json(folder / "versions.json", folders.versions())
    return publish.rebuild(folder), folder
