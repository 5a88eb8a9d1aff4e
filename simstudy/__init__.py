"""Does this estimator really converge at the rate that its theorem claims?

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "errors": ["InputError", "RunError"],
    "processes.arma": ["IID", "AR1", "ARMA"],
    "processes.ma_inf": ["MAInfinity"],
    "processes.fgn": ["FGN"],
    "processes.arch_inf": ["ARCHInfinity"],
    "processes.garch": ["GARCH"],
    "processes.sticky": ["Sticky"],
    "processes.frozen": ["Frozen"],
    "models.fixed_design": ["FixedDesign"],
    "models.density": ["Density"],
    "models.regression": ["Regression", "Volatility"],
    "models.panel": ["Panel"],
    "models.autoregression": ["Autoregression"],
    "estimators.lpr": ["LPR", "GLPR", "FLPR", "local_polynomial"],
    "estimators.kde": ["KDE", "kernel_density"],
    "estimators.nadaraya_watson": ["NadarayaWatson", "nadaraya_watson"],
    "estimators.panel_mean": ["PanelMean", "panel_mean"],
    "estimators.bandwidth": ["Optimal", "Power", "Formula", "RuleOfThumb", "Oracle"],
    "estimators.cross_validation": ["CrossValidation"],
    "measures.losses": ["Given", "Sup", "MISE", "MSE", "Rho"],
    "streams": ["stream"],
    "api": ["Fit", "Result", "run", "resume", "verify", "assert_rate"],
    "jobs.fit": ["fit_rate"],
    "jobs.table": ["table"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simstudy' has no attribute '{name}'")
    globals()[name] = value = getattr(import_module(f"simstudy.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
