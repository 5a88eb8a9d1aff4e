"""Connecting to a Dask cluster, or starting one on this machine."""

import logging
import warnings
from typing import Any

import simstudy
from simstudy.errors import InputError, shorten

with warnings.catch_warnings():  # importing it adds filters
    from distributed import Client, LocalCluster


def connect(address: Any) -> Client:
    """A client that does not become the process's default one."""
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"scheduler = {shorten(address)} cannot be reached: {shorten(error, 120)}") from None


def check(address: str) -> None:
    """Refuse a cluster that cannot be reached, or whose workers have another simstudy or none."""

    def version() -> str | None:  # a local function is pickled by value, so it runs where simstudy is missing
        from importlib import import_module, util

        return import_module("simstudy").__version__ if util.find_spec("simstudy") else None

    with connect(address) as client:
        for worker, found in client.run(version).items():
            if found != simstudy.__version__:
                has = f"simstudy {found}" if found else "no simstudy"
                raise InputError(f"The Dask worker {worker} has {has}, and this is {simstudy.__version__}.")


def local_cluster(threads: int) -> LocalCluster:
    """A cluster of threads in this process, which listens on the loopback interface alone."""
    return LocalCluster(
        n_workers=1,
        threads_per_worker=threads,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
        memory_limit=0,
    )
