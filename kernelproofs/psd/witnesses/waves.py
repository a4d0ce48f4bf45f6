"""Witnesses for stationary kernels, from Bochner's theorem.

On a lattice, weights w(p) cos(ω·p) with a smooth window w pick out the kernel's spectrum near ω. With complex
weights the form is the Fourier transform of k times the window's autocorrelation, so one FFT tries every ω.
"""

from __future__ import annotations

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kernelproofs import budget
from kernelproofs.psd.witnesses import spectra
from kernelproofs.psd.witnesses.pointsets import octaves
from kernelproofs.psd.witnesses.sampled import in_place
from kernelproofs.psd.witnesses.target import Target, Witness
from kernelproofs.sampling.floats import Array

# Lattices by dimension, each with its own sidebands: square and hexagonal; cubic, face- and body-centred.
_BASES: dict[int, list[list[list[float]]]] = {
    1: [[[1]]],
    2: [[[1, 0], [0.5, 0.875]], [[1, 0], [0, 1]]],
    3: [[[1, 1, 0], [1, 0, 1], [0, 1, 1]], [[1, 1, -1], [1, -1, 1], [-1, 1, 1]], [[1, 0, 0], [0, 1, 0], [0, 0, 1]]],
}
_SIZES = (270, 1000)


class _Patch(NamedTuple):
    """A round piece of a lattice, inside a periodic box that is wide enough for its differences not to wrap."""

    box: Array  # each cell's position
    window: Array
    autocorrelation: Array


@lru_cache(maxsize=16)
def _patch(d: int, which: int, size: int) -> _Patch:
    basis = np.array(_BASES[d][which], dtype=float)
    radius = (size * abs(np.linalg.det(basis)) * math.gamma(d / 2 + 1) / math.pi ** (d / 2)) ** (1 / d)
    side = 4 * int(radius * np.linalg.norm(np.linalg.inv(basis), axis=0).max()) + 2
    cells = np.stack(np.meshgrid(*[np.fft.fftfreq(side, 1 / side).round()] * d, indexing="ij"), axis=-1)
    lengths = np.linalg.norm(cells @ basis, axis=-1)
    window = np.cos(np.pi / 2 * lengths / (radius + 0.5)) * (lengths < radius)
    return _Patch(cells @ basis, window, np.fft.ifftn(abs(np.fft.fftn(window)) ** 2).real)


def on_waves(target: Target) -> Witness | None:
    if not target.region.has_interior or not target.is_stationary:
        return None
    d = min(target.n, 3)
    spacings = (
        octaves(target.scale - 5, target.scale + 5, 4) if d == 1 else octaves(target.scale - 3, target.scale + 1, 8)
    )
    for size, which in itertools.product(_SIZES, range(len(_BASES[d]))):
        patch = _patch(d, which, size)
        for spacing in spacings:
            weights = _weights(target, patch, spacing)
            if weights and (witness := in_place(target, patch.box[patch.window > 0] * spacing, weights)):
                return witness
    return None


def _weights(target: Target, patch: _Patch, spacing: float) -> list[int] | None:
    values, d = np.zeros_like(patch.window), patch.window.ndim
    reached = patch.autocorrelation > 1e-9
    values[reached] = target.values(np.zeros(target.n), spacing * patch.box[reached] @ np.eye(d, target.n))
    budget.tick(30 + values.size // 50)
    smoothed = np.fft.fftn(values * patch.autocorrelation).real
    margin = 1e-12 * abs(values).sum()
    if not smoothed.min() < -margin * patch.autocorrelation.max():
        return None
    spectrum = np.fft.fftn(values).real

    def form(weights: Array) -> float:
        """By Parseval's identity."""
        budget.tick(10 + values.size // 80)
        power = abs(np.fft.fftn(weights)) ** 2
        return float((power * spectrum).sum() / power.sum())

    frequency = np.array(np.unravel_index(np.argmin(smoothed), smoothed.shape)) * 2 * math.pi / len(values)
    phases = np.tensordot(frequency, np.indices(values.shape), 1)
    # The complex form is the sum of these two, so one of them is negative.
    wave = min(filter(np.any, (patch.window * np.cos(phases), patch.window * np.sin(phases).round(12))), key=form)
    for trial in (np.round(wave / abs(wave).max() * largest) for largest in spectra.SIZES[:80]):
        if form(trial) < -margin:
            return [int(weight) for weight in trial[patch.window > 0]]
    return None
