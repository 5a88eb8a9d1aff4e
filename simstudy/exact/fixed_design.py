"""Exact variances of LPR and GLPR: each estimate is a weighted sum, so its variance is a quadratic form."""

from collections.abc import Iterable

import numpy as np
from scipy import fft

from simstudy.arrays import Array


def variances(weights: Iterable[Array], autocovariance: Array) -> Array:
    """w' Gamma w for each vector w of weights on successive errors, by one FFT each."""
    spectra: dict[int, Array] = {}
    out = []
    for w in weights:
        half = fft.next_fast_len(len(w), real=True)
        if half not in spectra:
            spectra[half] = fft.dct(np.pad(autocovariance[: half + 1], (0, half + 1))[: half + 1], type=1) / half
            spectra[half][[0, -1]] /= 2
        transform = fft.rfft(w, 2 * half)
        out.append(np.sum(spectra[half] * (transform.real**2 + transform.imag**2)))
    return np.array(out)
