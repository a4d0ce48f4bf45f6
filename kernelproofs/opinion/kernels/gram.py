"""Whether a formula's Gram matrices are symmetric, and definite as stated. Floats propose weights; balls confirm."""

from __future__ import annotations

from collections.abc import Hashable
from fractions import Fraction

import numpy as np
from flint import arb, fmpq_mat

from kernelproofs.checker.kernel.gram import EnclosedGram, dependence
from kernelproofs.formula import balls
from kernelproofs.formula.instance import Point
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Node
from kernelproofs.opinion.kernels.points import LANDMARKS, LINE
from kernelproofs.opinion.kernels.sites import KernelStatement, Site, apart, unless_undecided
from kernelproofs.sampling.floats import Array

CONFIRMING_STEPS = 200_000

# How negative an eigenvalue must be, with the diagonal scaled to 1, before balls test it. That is slow on a large set.
_TOLERANCE, _LARGE_TOLERANCE = 1e-10, 1e-6
_MAX_LIMITS = 14
_NAMES = {"psd": "positive semidefinite", "cnd": "conditionally negative definite"}


def confirm_property(statement: KernelStatement, site: Site) -> None:
    """Of the first of the statement's forms that floating point can evaluate."""
    for tree in (statement.tree, *statement.earlier):
        if (values := site.floats(tree)) is not None:
            break
    else:
        return
    if (task := (tree, statement.property, statement.strict)) in site.tested:
        return
    site.tested.add(task)
    kept = site.where(site.space.excluded)
    values = np.where(kept, values, 0) if site.space.excluded else values
    if statement.generic:
        values = _with_limits(values, tree, site)
    _confirm_symmetry(statement, tree, values, site)
    if statement.property == "psd" or not site.space.excluded:
        tolerance = _LARGE_TOLERANCE if site.is_large else _TOLERANCE
        for which, weights in _doubtful_weights(values, statement.property, tolerance):
            apart(CONFIRMING_STEPS, _confirm_form, statement, tree, site, which, weights)
    if statement.strict and not site.is_large and not site.space.excluded:
        _confirm_strict(statement, tree, values, site)


def _with_limits(values: Array, tree: Node, site: Site) -> Array:
    """With estimates at the singular pairs, in the sets that need the fewest."""
    values, missing = values.copy(), ~np.isfinite(values)
    is_stationary = dependence(tree) in ("distance", "difference")
    points, limits = site.sets.floats, dict[Hashable, float]()
    for which in np.argsort(missing.sum(axis=(1, 2)), kind="stable").tolist():
        for row, column in np.argwhere(missing[which]).tolist():
            key = (points[which, row] - points[which, column]).tobytes() if is_stationary else (which, row, column)
            if key not in limits and len(limits) < _MAX_LIMITS:
                limits[key] = np.nan
                with unless_undecided():
                    limits[key] = float(arb(site.beside((which, row, column), tree)))
            values[which, row, column] = limits.get(key, np.nan)
    return values


def _confirm_symmetry(statement: KernelStatement, tree: Node, values: Array, site: Site) -> None:
    mirrored = values.transpose(0, 2, 1)
    gaps = np.abs(values - mirrored) / (np.abs(values) + 1e-6)
    for pair in site.pairs(gaps > 1e-8, gaps)[:3]:
        with unless_undecided():
            there, back = site.at(pair)(tree), site.at((pair[0], pair[2], pair[1]))(tree)
            if there < back or there > back:
                raise site.objection(f"in {statement.name}, {show(tree)} is not symmetric", pair)


def _doubtful_weights(values: Array, wanted: str, tolerance: float) -> list[tuple[int, list[Fraction]]]:
    """For the sets where the property seems to fail most, weights that would show it."""
    sizes = np.abs(values)
    squares = sizes.mean(axis=2) / 1000 + sizes.diagonal(axis1=1, axis2=2) + 1e-100
    if wanted == "cnd":
        # g is CND exactly when g(x, p) + g(p, z) - g(x, z) - g(p, p) is PSD.
        squares = (sizes.mean(axis=2) + sizes[:, :, 0] + sizes[:, :1, 0])[:, 1:] + 1e-100
        values = values[:, 1:, :1] + values[:, :1, 1:] - values[:, 1:, 1:] - values[:, :1, :1]
    scales = 1 / np.sqrt(squares)
    scaled = values * scales[:, :, None] * scales[:, None]
    scaled[~np.isfinite(scaled.sum(axis=(1, 2)))] = 0
    try:
        np.linalg.cholesky(scaled + tolerance * np.eye(scaled.shape[1]))
    except np.linalg.LinAlgError:
        eigenvalues, vectors = np.linalg.eigh(scaled)
    else:
        return []
    found = []
    for which in np.argsort(eigenvalues[:, 0], kind="stable")[:2].tolist():
        if eigenvalues[which, 0] < -tolerance:
            weights = [Fraction(weight) for weight in (vectors[which, :, 0] * scales[which]).tolist()]
            found.append((which, [-sum(weights, Fraction(0)), *weights] if wanted == "cnd" else weights))
    return found


def _confirm_form(statement: KernelStatement, tree: Node, site: Site, which: int, weights: list[Fraction]) -> None:
    kept = [k for k in range(len(weights)) if all(map(site.at((which, k, k)).holds, site.space.excluded))]
    points = [site.sets.exact(which, k) for k in kept]
    form = EnclosedGram(site.instance_of(tree), points).quadratic_form([weights[k] for k in kept]) if kept else 0
    if form < 0 if statement.property == "psd" else form > 0:
        what = f"in {statement.name}, {show(tree)} is not {_NAMES[statement.property]} on {len(points)} points"
        raise site.objection(what)


def _confirm_strict(statement: KernelStatement, tree: Node, values: Array, site: Site) -> None:
    """Only exact values can show that a Gram matrix is singular."""
    diagonal, points = values.diagonal(axis1=1, axis2=2), site.sets.floats
    differ = (points[:, :, None] != points[:, None]).any(axis=3)
    is_flat = differ & (diagonal[:, :, None] * diagonal[:, None] <= values**2)
    is_null = ~differ & (values == 0)
    groups = [list(site.points_of(pair)) for pair in (*site.pairs(is_null)[:2], *site.pairs(is_flat)[:4])]
    groups += [[site.sets.exact(which, k) for k in range(values.shape[1])] for which in (LINE, LANDMARKS)]
    for group in groups:
        with unless_undecided():
            if _is_singular(EnclosedGram(site.instance_of(tree), distinct := list[Point](dict.fromkeys(group)))):
                what = (
                    f"in {statement.name}, {show(tree)} has a singular Gram matrix on {len(distinct)} distinct points"
                )
                raise site.objection(what)


def _is_singular(gram: EnclosedGram) -> bool:
    size, entries = len(gram.points), []
    for row in range(size):
        for column in range(size):
            entries.append(gram.entry(row, column))
            if not balls.is_exact(entries[-1]):
                return False
    return bool(fmpq_mat(size, size, entries).det() == 0)
