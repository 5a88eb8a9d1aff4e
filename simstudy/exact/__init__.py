"""All that is known of a particular pair of model and estimator. Each answer is None where it does not apply."""

from simstudy.exact.beyond import far_bias, lag, rounding
from simstudy.exact.cell_fit import check_bandwidth
from simstudy.exact.centres import centre, has_centre
from simstudy.exact.far_ladders import far_ladder, sums_memory
from simstudy.exact.pairs import Schedule, check_rho, rho_error, suited
from simstudy.exact.risk import risks
from simstudy.exact.shortcuts import Shortcut, draws_sums, shortcut

__all__ = [
    "Schedule",
    "Shortcut",
    "centre",
    "check_bandwidth",
    "check_rho",
    "draws_sums",
    "far_bias",
    "far_ladder",
    "has_centre",
    "lag",
    "rho_error",
    "risks",
    "rounding",
    "shortcut",
    "suited",
    "sums_memory",
]
