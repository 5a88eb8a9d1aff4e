"""Verdicts on results that were simulated elsewhere."""

from pathlib import Path
from typing import Any

import numpy as np

from simstudy import files
from simstudy.arrays import Array
from simstudy.engine.store import LOSSES, Table, write_table
from simstudy.errors import require, require_option
from simstudy.formula.order import order_in_n
from simstudy.rates.result import EXPECTATIONS
from simstudy.rates.verdict import check_settings
from simstudy.runs import folders, jobs, single
from simstudy.runs.single import Summary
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


def store(
    studies: list[tuple[Table, dict[str, Any], dict[str, Any]]], whole: dict[str, Any], out: str | Path | None
) -> tuple[Summary, Path]:
    """Write each (table, record, manifest) with its report; `whole` describes them all."""
    several = len(studies) > 1
    manifest = (
        jobs.collection("fit", whole["label"], whole["command"], [each[2] for each in studies]) | whole
        if several
        else studies[0][2] | whole
    )
    summaries = [single.summarise(table, record, own if several else manifest) for table, record, own in studies]
    folder = folders.begin(out, manifest)
    for name, (table, record, own), summary in zip(manifest.get("members", ["."]), studies, summaries):
        (folder / name).mkdir(exist_ok=True)
        write_table(folder / name / LOSSES, table)
        for file, content in {
            folders.MANIFEST: own if several else manifest,
            folders.RECORD: record,
            folders.SUMMARY: summary,
        }.items():
            files.write_json(folder / name / file, content)
    files.write_json(folder / "versions.json", folders.versions())
    return jobs.rebuild(folder), folder
