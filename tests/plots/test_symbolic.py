"""Pictures of witnesses, densities and counts, against NumPy, SciPy and known counts."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from math import comb

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from scipy.stats import norm

import kernelproofs as kp
from kernelproofs import plots
from kernelproofs.capacity import families
from kernelproofs.plots.exact import drawable
from tests.plots.artists import drawn, labels_of


def refuted(kernel, points, weights):
    verdict = kp.Verdict("kernel", "refuted", {"claim": kernel, "dim": "n", "domain": "real", "assume": []}, (kernel,))
    texts = [list(map(str, point)) for point in points]
    witness = {"n": len(points[0]), "params": {}, "points": texts, "weights": list(map(str, weights))}
    return replace(verdict, evidence={"witness": witness})


def marks(figure):
    """Places, and areas with the sign of the weight."""
    groups = [(sign, drawn(figure, f"{name} weight")[0]) for sign, name in ((1, "positive"), (-1, "negative"))]
    places = np.vstack([dots.get_offsets().data for _, dots in groups])
    return places, np.concatenate([sign * dots.get_sizes() for sign, dots in groups])


def test_the_stems_refute_the_kernel():
    places, weights = marks(plots.witness(kp.check_psd("exp(-abs(x-z)^3)", dim=1)))[0].T
    assert weights @ np.exp(-(np.abs(places[:, None] - places) ** 3)) @ weights < -1e-6


def test_the_areas_are_the_weights():
    places, areas = marks(plots.witness(refuted("exp(-norm(x-z)^4)", [(0, 0), ("1/2", "1/4"), (1, "1/2")], [2, -3, 2])))
    assert places.tolist() == [[0, 0], [1, 0.5], [0.5, 0.25]]
    np.testing.assert_allclose(areas / areas[0], [1, 1, -1.5])


def test_the_table_of_coordinates_refutes_the_kernel():
    figure = plots.witness(kp.check_psd("sinc(norm(x-z))", dim=4))
    weights = np.array([weight for _, weight in sorted(marks(figure)[0].tolist())])
    points = figure.axes[0].child_axes[1].images[0].get_array().data.T
    assert weights @ np.sinc(cdist(points, points) / np.pi) @ weights < -1e-6
    assert figure._repr_png_()


@pytest.mark.parametrize("dim", [1, 2, 3])
@pytest.mark.parametrize(("kernel", "words"), [("norm(x)^2", "is symmetric"), ("log(dot(x,z))", "not a real number")])
def test_a_witness_without_weights(kernel, words, dim):
    verdict = kp.check_psd(kernel, dim=dim)
    figure = plots.witness(verdict)
    points = np.array([list(map(Fraction, point)) for point in verdict.witness["points"]], dtype=float)
    shown = (
        figure.axes[0].child_axes[1].images[0].get_array().T if dim > 2 else drawn(figure, "no weight")[0].get_offsets()
    )
    np.testing.assert_array_equal(shown[:, :dim], points)
    assert words in " ".join(figure.axes[0].get_title().split())


@pytest.mark.parametrize(
    ("values", "floats", "name"),
    [
        ([0, 0], [0, 0], "x"),
        ([-3, Fraction(1, 2)], [-3, 0.5], "x"),
        ([10**400, -2 * 10**400], [1, -2], "x / 1e400"),
        ([1 - Fraction(2, 10**30), 1, 1 + Fraction(3, 10**30)], [-2, 0, 3], "(x − 1) / 1e-30"),
    ],
)
def test_numbers_beyond_floats_stay_apart(values, floats, name):
    shown, label = drawable(list(map(Fraction, values)), "x")
    assert (shown.tolist(), label) == (floats, name)


def test_the_gaussian_curves():
    figure = plots.gaussian_product(1, 4, -2, "1/2")
    (places, first), (_, second), (_, joint), (_, left), (_, right) = (line.get_data() for line in figure.axes[0].lines)
    np.testing.assert_allclose(first, norm.pdf(places, 1, 2))
    np.testing.assert_allclose(second, norm.pdf(places, -2, 0.5**0.5))
    np.testing.assert_allclose(joint, norm.pdf(places, -5 / 3, 2 / 3))
    np.testing.assert_allclose([left, right], [np.multiply(first, second)] * 2)
    assert labels_of(figure)[-1] == f"{norm.pdf(3, 0, 4.5**0.5):.3g} × the third"


@pytest.mark.parametrize("points", [families.cube(2), [(0, 0), (1, 1), (2, 2), (3, 0), (0, 5)]])
def test_exactly_the_inseparable_cells_are_marked(points):
    figure = plots.labelings(points)
    sides = [np.asarray(drawn(figure, name)[0].get_offsets()) for name in ("+1", "-1")]
    seen = set()
    for name in ("realised", "impossible"):
        for cell in drawn(figure, name)[0].get_paths():
            plus, minus = (side[cell.contains_points(side)] - cell.vertices[0] for side in sides)
            constraints = np.vstack([-np.c_[plus, np.ones(len(plus))], np.c_[minus, np.ones(len(minus))]])
            assert len(constraints) == len(points)
            assert linprog([0, 0, 0], constraints, [-1] * len(points), bounds=(-1e4, 1e4)).success == (
                name == "realised"
            )
            seen.add(frozenset(map(tuple, plus.round(6))))
    assert len(seen) == 2 ** len(points)


@pytest.mark.parametrize("points", [families.cube(3), [0, 1, 1, 1], [[5, 5]]])
def test_no_point_hides_another(points):
    figure = plots.labelings(points, "rbf")
    places = np.vstack([drawn(figure, name)[0].get_offsets() for name in ("+1", "-1")])
    cell = places[np.abs(places).max(axis=1) < 0.5]
    assert len(cell) == len(points)
    assert (cdist(cell, cell) + np.eye(len(cell))).min() > 0.05


@pytest.mark.parametrize(
    ("points", "kernel", "rank", "counts"),
    [
        (families.circle(7), "linear", 3, [m * m - m + 2 for m in range(1, 8)]),
        (families.cube(2), "linear", 3, [2, 4, 8, 14]),
        ([(0, 0), (1, 0), (2, 0), (3, 0), (0, 1)], "linear", 3, [2, 4, 6, 8, 16]),
        (families.cube(2), "rbf", 4, [2, 4, 8, 16]),
    ],
)
def test_counts_and_bounds(points, kernel, rank, counts):
    every, bound, exact = (dict(line.get_xydata()) for line in plots.counts_against_cover(points, kernel).axes[0].lines)
    assert exact == dict(enumerate(counts, 1))
    assert bound == {m: 2 * sum(comb(int(m) - 1, k) for k in range(rank)) for m in exact}
    assert every == {m: 2**m for m in every}


def test_a_count_of_zero_is_in_view():
    ax = plots.counts_against_cover([1, 2, 0], bias=False).axes[0]
    assert ax.get_ylim()[0] <= min(ax.lines[-1].get_ydata()) == 0


def test_a_panel_draws_in_the_callers_axes():
    figure = Figure()
    left, right = figure.subfigures(1, 2)[0].subplots(1, 2)
    assert plots.counts_against_cover([0, 1], ax=right) is figure
    assert (len(left.lines), len(right.lines)) == (0, 3)


def test_symbolic_pictures_load_no_solver_and_leave_matplotlib_as_it_was():
    program = """
import sys, matplotlib
before = dict(dict.items(matplotlib.rcParams))
import kernelproofs as kp
from kernelproofs import plots
plots.witness(kp.check_psd("-x*z", dim=1))._repr_png_()
plots.gaussian_product(), plots.labelings([0, 1, 2]), plots.counts_against_cover([0, 1, 2])
assert dict(dict.items(matplotlib.rcParams)) == before
print(sorted({"sklearn", "numba", "joblib", "matplotlib.pyplot"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plots.witness(kp.check_psd("dot(x,z)")), "proved"),
        (lambda: plots.witness(kp.prove("a == 2*a")), "identity"),
        (lambda: plots.witness("dot(x,z)"), "str"),
        (lambda: plots.witness(refuted("dot(x,z)", [[1]], [1])), "not negative"),
        (lambda: plots.gaussian_product(A=0), "variances"),
        (lambda: plots.gaussian_product(a="x"), "a has 'x'"),
        (lambda: plots.labelings(range(9)), "up to 8 points"),
        (lambda: plots.labelings([0, 1], ax=[1, 2]), "one Matplotlib Axes"),
        (lambda: plots.counts_against_cover(range(1000), "rbf"), "fewer points"),
    ],
)
def test_bad_input(draw, message):
    with pytest.raises(kp.InputError, match=message):
        draw()
