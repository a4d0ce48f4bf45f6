"""Searches a Python function for signs that it is not a kernel. Floating point decides nothing."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from kernelproofs import budget
from kernelproofs.errors import InputError
from kernelproofs.explanation.sentences import bracketed, compared, say
from kernelproofs.formula.domains import read_domain
from kernelproofs.formula.setting import read_dim
from kernelproofs.psd.witnesses import pointsets, spectra
from kernelproofs.psd.witnesses.sampled import asymmetries
from kernelproofs.sampling.floats import Array
from kernelproofs.sampling.points import scattered
from kernelproofs.verdicts import Verdict
from kernelproofs_solvers import blas

Matrix = Callable[[Array, Array], Array]
Evidence = dict[str, Any]

_DIMENSIONS = (1, 2, 3, 4, 5, 6, 8, 12)
_STEPS = 1_500_000
_SHOWN = 6


def search_callable(
    function: Callable[..., Any], dim: object = "n", domain: object = "real", *, timeout: float | None = 10
) -> Verdict:
    """An "unknown" verdict, with what the search saw under "floating_point" in its record.

    The function is either k(x, z) on two vectors, or k(A, B) giving the matrix between their rows.
    """
    size, space = read_dim(dim), read_domain(domain)
    if not callable(function):
        raise InputError(f"a kernel function must be callable, not {type(function).__name__}")
    if size != "n" and size > pointsets.MAX_DIMENSION:
        raise InputError(f"a function is searched in at most {pointsets.MAX_DIMENSION:,} dimensions, not {size:,}")
    search = _Search(function, space)
    with blas.OneThread(), np.errstate(all="ignore"), budget.within(budget.read_timeout(timeout), _STEPS):
        search.run(_DIMENSIONS if size == "n" else [size])
    name = getattr(function, "__qualname__", type(function).__qualname__)
    where = "every dimension" if size == "n" else f"dimension {size}"
    seen = {"dimensions": sorted(search.dimensions), "sets": search.sets, "finding": search.finding}
    return Verdict(
        "kernel",
        "unknown",
        {"claim": f"<callable {name}>", "dim": size, "domain": space, "assume": []},
        (f"the function {name} is positive semidefinite on the domain {space} in {where}",),
        {"floating_point": seen},
        tuple(search.lines()),
        ("This is floating-point evidence, not a proof. Give the kernel as a formula to have it proved or refuted.",),
    )


@dataclass
class _Search:
    function: Callable[..., Any]
    domain: str
    dimensions: set[int] = field(default_factory=set)
    sets: int = 0
    finding: Evidence | None = None

    def run(self, dimensions: Sequence[int]) -> None:
        forms = _forms(self.function, self.domain, dimensions)
        for n, matrix in forms.items():
            self.finding = self.finding or _not_finite(matrix, pointsets.landmarks(self.domain, n))
        for batches in (pointsets.small, pointsets.medium, pointsets.large):
            for n, matrix in forms.items():
                for points in itertools.chain.from_iterable(batches(self.domain, n)):
                    finding = _violation(matrix, points)
                    self.dimensions.add(n)
                    self.sets += 1
                    if finding:
                        self.finding = finding
                        return

    def lines(self) -> Iterator[str]:
        if not self.finding or self.finding["kind"] == "not finite":
            where = ", ".join(map(str, sorted(self.dimensions))) or "none"
            yield f"No negative eigenvalue or asymmetry showed in {self.sets:,} sets of points (dimensions: {where})."
        if self.finding:
            points, value = self.finding["points"], str(self.finding["value"])
            yield {
                "negative": f"Probably invalid: the Gram matrix on these points has the eigenvalue {value}.",
                "asymmetric": say("Probably invalid: $k(p1, p2) - k(p2, p1)$ is {}.", value),
                "not finite": say("The function gives {} for $k(p1, p2)$, which is not a finite real number.", value),
            }[self.finding["kind"]]
            for index, point in enumerate(points[:_SHOWN], 1):
                yield say("  {}", compared(f"p{index}", "=", bracketed([f"{entry:.6g}" for entry in point])))
            if len(points) > _SHOWN:
                yield f"  and {len(points) - _SHOWN} more points, which the record lists."


def _forms(function: Callable[..., Any], domain: str, dimensions: Sequence[int]) -> dict[int, Matrix]:
    """How to get a matrix from the function, in each dimension that it accepts."""
    forms: dict[int, Matrix] = {}
    failure: Exception | None = None
    for n in dimensions:
        # Row counts other than n keep a function of two vectors from passing for one of two matrices.
        rows, columns = [count for count in (2, 3, 4) if count != n][:2]
        points = scattered(domain, n, 1, rows + columns, reach=1)[0]
        for form in (_by_matrices, _by_vectors, _by_numbers) if n == 1 else (_by_matrices, _by_vectors):
            try:
                form(function, points[:rows], points[rows:])
            except budget.Exhausted:
                raise
            except Exception as error:
                failure = error if form is not _by_numbers else failure
            else:
                forms[n] = partial(form, function)
                break
    if not forms:
        raise InputError(
            "the function must take two vectors and return a number, or two matrices and return the values between "
            f"their rows; in dimension {dimensions[-1]} it failed with {type(failure).__name__}: {failure}"
        ) from failure
    return forms


def _real(values: Any) -> Array:
    array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    if array.dtype.kind == "c":
        return np.where(array.imag == 0, array.real, np.nan)
    if array.dtype.kind not in "biuf":
        array = np.vectorize(float, otypes=[float])(array)
    return array if array.dtype.kind == "f" else array.astype(float)


def _by_matrices(function: Callable[..., Any], left: Array, right: Array) -> Array:
    budget.tick(60 + len(left) * len(right) // 30)
    values = _real(function(left.copy(), right.copy()))
    if values.shape != (len(left), len(right)):
        raise InputError(f"the function returned the shape {values.shape} for {len(left)} and {len(right)} rows")
    return values


def _by_vectors(function: Callable[..., Any], left: Array, right: Array) -> Array:
    def value(x: Array, z: Array) -> Any:
        budget.tick(3)
        with suppress(ArithmeticError):
            return _real(function(x.copy(), z.copy())).reshape(())
        return np.float16(math.nan)  # the narrowest type, so that it widens no other

    return np.array([[value(x, z) for z in right] for x in left])


def _by_numbers(function: Callable[..., Any], left: Array, right: Array) -> Array:
    return _by_vectors(lambda x, z: function(float(x[0]), float(z[0])), left, right)


def _gram(matrix: Matrix, points: Array) -> Array:
    """A function that refuses some point, as `math.log` does, has no value on the set."""
    try:
        return matrix(points, points)
    except (ArithmeticError, ValueError):
        return np.full((len(points), len(points)), math.nan)


def _not_finite(matrix: Matrix, points: Array) -> Evidence | None:
    for pair in itertools.combinations_with_replacement(points, 2):
        try:
            value = matrix(pair[0][None], pair[1][None])[0, 0]
        except (ArithmeticError, ValueError) as error:
            return {"kind": "not finite", "points": np.array(pair).tolist(), "value": type(error).__name__}
        if not np.isfinite(value):
            return {"kind": "not finite", "points": np.array(pair).tolist(), "value": str(value)}
    return None


def _violation(matrix: Matrix, points: Array) -> Evidence | None:
    given = _gram(matrix, points)
    # The root of the rounding unit is what a distance computed from inner products can lose.
    tolerance = 10 * math.sqrt(np.finfo(given.dtype).eps)
    gram = given.astype(float)
    least = spectra.least_eigenvalues(spectra.balanced(gram))
    gaps = asymmetries(gram)
    if max(-least, gaps.max()) < tolerance:
        return None
    shaken = points * (1 - 4 * np.finfo(given.dtype).eps * np.random.default_rng(0).random(points.shape))
    disturbed = _gram(matrix, shaken).astype(float)
    if gaps.max() > tolerance + 10 * abs(gram - disturbed).max():
        row, column = np.unravel_index(np.argmax(gaps), gaps.shape)
        gap = gram[row, column] - gram[column, row]
        return {"kind": "asymmetric", "points": points[[row, column]].tolist(), "value": float(f"{gap:.4g}")}
    margin = tolerance + float(spectra.doubt(gram, disturbed))
    if least > -margin:
        return None
    kept = spectra.pruned(spectra.balanced(gram), max(margin, -float(least) / 10))
    block = gram[np.ix_(kept, kept)]
    values, vectors = np.linalg.eigh(block / 2 + block.T / 2)
    if not values[0] < -tolerance * abs(block).max():
        return None
    found = {"points": points[kept].tolist(), "weights": vectors[:, 0].tolist()}
    return {"kind": "negative", **found, "value": float(f"{values[0]:.4g}")}
