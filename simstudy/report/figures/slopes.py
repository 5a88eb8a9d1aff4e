"""A claimed rate, drawn behind the line of a risk."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from simstudy.rates.fit import Fit
from simstudy.report.figures.canvas import Look
from simstudy.report.figures.labels import claimed_label
from simstudy.report.figures.scales import positive

_STRIPE: Any = {"linewidth": 4, "alpha": 0.2, "solid_capstyle": "butt", "zorder": 1}


def claimed_slope(fit: Fit, values: Mapping[float, float], power: float, axes: Axes, look: Look) -> dict[str, Any]:
    """Draw a pale stripe with the slope of a fit's claim, through the finest of the values. Returns its legend entry.

    Args:
        fit: The verdict. One without a claim along one index draws nothing.
        values: A measure at each size.
        power: The power of the risk that the measure goes as.
        axes: Logarithmic axes.
        look: That of the measure's own line.
    """
    claimed = {size: rate for size, rate in zip(fit.sizes_used, fit.claimed or ()) if size in values}
    if fit.grid or not claimed:
        return {}
    sizes = list(claimed)
    rates = positive(list(claimed.values())) ** power
    (stripe,) = axes.plot(
        np.array(sizes, float), positive(rates / rates[-1] * values[sizes[-1]]), color=look["color"], **_STRIPE
    )
    label = claimed_label(fit) if power == 1 else f"slope of the {claimed_label(fit)}"
    return {label: stripe}
