"""Encloses products with a formula's matrix: dot products from BLAS, then the loop of `enclosures.balls`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from kernelproofs.certificate.assembler import Program
from kernelproofs.certificate.enclosure import Formula
from kernelproofs.certificate.intervals import EPS, Intervals, point
from kernelproofs.certificate.programs import program
from kernelproofs.codegen.plan import DOT
from kernelproofs_solvers.enclosures import balls
from kernelproofs_solvers.enclosures.ballsteps import WIDTH, registers
from kernelproofs_solvers.matrices.gram import frozen, parts

Array = Any

_HEIGHT = 512
_ENTRIES = 2**21  # in the largest array that a part of the rows needs
_DENSE_ENOUGH = 0.25
_NONE, _NO_DOTS = np.empty(0, np.int64), np.empty((0, 0))


class BallProgram:
    """A formula's program and the points that it runs on."""

    def __init__(self, formula: Formula, points: Array) -> None:
        count, self.features = points.shape
        self.is_linear = bool(formula.plan.profile == DOT)
        self.is_sparse = bool(sparse.issparse(points) and points.nnz < _DENSE_ENOUGH * count * self.features)
        if self.is_sparse:
            pointers, self.columns, self.values = _arrays(points)
            # Without its empty columns, nothing is as long as the number of features.
            used, columns = np.unique(points.indices, return_inverse=True)
            self.points = sparse.csr_array((points.data, columns, points.indptr), (count, len(used) + 1))
        else:
            self.points = np.ascontiguousarray(points.toarray() if sparse.issparse(points) else points)
            pointers, self.columns = np.arange(count + 1) * self.features, frozen(_NONE, np.int64)
            self.values = frozen(self.points.ravel(), np.float64)
        self.starts, self.stops = pointers[:-1], pointers[1:]
        self.terms = int(np.diff(pointers).max())
        self.error = (2 * self.terms + 8) * EPS
        self.program = program(formula, self.is_sparse)
        self.sides = np.zeros((len(self.program.sides), 2, count))
        if self.program.sides:
            self._fill_sides()

    def rows(self, chosen: Array, norms: Array) -> balls.Points:
        sides = np.ascontiguousarray(self.sides[:, :, chosen])
        return balls.Points(self.starts[chosen], self.stops[chosen], self.columns, self.values, norms, sides)

    def tile(self, chosen: Array, reader: Program) -> balls.Tile:
        if not (self.is_sparse and reader.reads_tile):
            values = self.points[chosen].T.flatten() if reader.reads_tile else np.empty(0)
            return balls.Tile(values, _NONE, _NONE, _NONE, _NONE, self.features)
        lengths = self.stops[chosen] - self.starts[chosen]
        offsets, owners = np.concatenate([[0], np.cumsum(lengths)]), np.repeat(np.arange(len(chosen)), lengths)
        entries = np.arange(offsets[-1]) + (self.starts[chosen] - offsets[:-1])[owners]
        order = np.argsort(self.columns[entries], kind="stable")
        entries = entries[order]
        return balls.Tile(self.values[entries], self.columns[entries], owners[order], order, offsets, self.features)

    def by_length(self, chosen: Array) -> Array:
        """An order that puts rows of like lengths in one block, whose loops run as long as its longest row."""
        return np.argsort(self.stops[chosen] - self.starts[chosen], kind="stable")

    def _fill_sides(self) -> None:
        """Run each side's program with the points as z, and one x that stores nothing."""
        first, order = np.zeros(1, np.int64), self.by_length(np.arange(len(self.starts)))
        x = self.rows(first, np.zeros(1))._replace(starts=first, stops=first)
        for side, found in zip(self.program.sides, self.sides, strict=True):
            R = registers(side.constants)
            for chosen in np.split(order, range(WIDTH, len(order), WIDTH)):
                points = x, self.rows(chosen, np.zeros(len(chosen))), self.tile(chosen, side)
                weights, sums, failed = np.zeros((4, len(chosen))), np.zeros((1, 3)), np.zeros((1, len(chosen)), bool)
                balls.add_sums(side.code, R, points, _NO_DOTS, 0, 0.0, weights, sums, failed)
                found[:, chosen] = np.where(failed, np.nan, R[side.code.result, :, : len(chosen)])


@dataclass(frozen=True)
class _Chunk:
    place: slice
    points: balls.Points
    tile: balls.Tile
    weights: Array


class Product:
    """K[rows][:, columns] @ weights for `height` rows at a time. `weights` has two columns."""

    def __init__(self, profile: BallProgram, columns: Array, weights: Intervals) -> None:
        self.profile, self.order, code = profile, profile.by_length(columns), profile.program.code
        columns, weights = columns[self.order], weights[self.order]
        self.needs_dots, z = code.reads_dots or code.reads_distances, profile.points[columns]
        self.height = min(_HEIGHT, _ENTRIES // (len(columns) if profile.is_sparse else z.shape[1]) + 1)
        sample = None if profile.is_sparse or code.reads_dots else z[:: len(columns) // 31 + 1]
        self.centre = None if sample is None else np.sort(sample, axis=0)[len(sample) // 2]
        z, self.norms = self._moved(z)
        self.z = _arrays(z.T.tocsr()) if profile.is_sparse else z
        errors = (point(weights.hi) - point(weights.lo)).hi
        table = np.array([*weights.lo.T, weights.size.max(axis=1), errors.max(axis=1)])
        self.chunks = []
        for at in parts(len(columns), WIDTH):
            points, tile = profile.rows(columns[at], self.norms[at]), profile.tile(columns[at], profile.program)
            self.chunks.append(_Chunk(at, points, tile, table[:, at].copy()))

    def on(self, rows: Array, fallback: Callable[[Array, Array], Intervals]) -> Intervals:
        """`fallback(rows, places)` encloses the terms that the balls could not bound, by their places in `columns`."""
        profile, (x, norms) = self.profile, self._moved(self.profile.points[rows])
        code, R, own = profile.program.code, registers(profile.program.constants), profile.rows(rows, norms)
        sums, failed = np.zeros((len(rows), 3)), np.zeros((len(rows), WIDTH), bool)
        lo, hi = np.zeros((2, len(rows), 2))  # of the terms from `fallback`
        for chunk, dots, left in self._dots(x):
            points = own, chunk.points, chunk.tile
            if balls.add_sums(code, R, points, dots, left, profile.error, chunk.weights, sums, failed):
                for i in np.flatnonzero(failed.any(axis=1)):
                    terms = fallback(rows[i : i + 1], self.order[chunk.place][np.flatnonzero(failed[i])])
                    total = Intervals(lo[i], hi[i]) + terms[0]
                    lo[i], hi[i], failed[i] = total.lo, total.hi, False
        return point(sums[:, :2]) + (Intervals(lo, hi) + Intervals(-sums[:, 2:], sums[:, 2:]))

    def _moved(self, points: Array) -> tuple[Array, Array]:
        """The points less the centre, and their squared norms."""
        if self.profile.is_sparse:
            return points, (points * points).sum(axis=1)
        points = points if self.centre is None else points - self.centre
        return points, np.einsum("ij,ij->i", points, points)

    def _dots(self, x: Array) -> Iterator[tuple[_Chunk, Array, int]]:
        """Each chunk, an array that holds its dot products, and the column where they start."""
        if not self.needs_dots:
            yield from ((chunk, _NO_DOTS, 0) for chunk in self.chunks)
        elif self.profile.is_sparse:
            dots = np.zeros((x.shape[0], len(self.norms)))
            balls.add_sparse_dots(_arrays(x), self.z, dots)
            yield from ((chunk, dots, chunk.place.start) for chunk in self.chunks)
        else:
            space = np.empty(len(x) * WIDTH)
            for chunk in self.chunks:
                z = self.z[chunk.place]
                yield chunk, np.matmul(x, z.T, out=space[: len(x) * len(z)].reshape(len(x), len(z))), 0


def _arrays(matrix: Array) -> tuple[Array, Array, Array]:
    return frozen(matrix.indptr, np.int64), frozen(matrix.indices, np.int64), frozen(matrix.data, np.float64)
