"""Finds a proof that covers a formula on the user's rows, and checks later rows against that proof's domain."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils.extmath import row_norms

from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels
from kernelproofs.estimators.messages import DataError, Term
from kernelproofs.estimators.validity.numerical import check_kernel
from kernelproofs.estimators.validity.proof_cache import cached_proof
from kernelproofs.psd.validity import first_proof
from kernelproofs.verdicts import Verdict
from kernelproofs_solvers.matrices.tiles import Array
from kernelproofs_solvers.qp.problem import EPSILON

MAX_PER_FEATURE = 4096  # each value of such a parameter is tested in exact arithmetic, at every fit
_PROBED = 64  # rows inside a domain, and rows outside it, on which `check_domain` tests the kernel


def _every_entry(test: Callable[[Any], Any]) -> Callable[[Any], Array]:
    def holds(X: Any) -> Array:
        if not sp.issparse(X):
            return np.asarray(test(X).all(axis=1))
        failures = np.diff(np.concatenate([[0], np.cumsum(~test(X.data))])[X.indptr])
        return np.asarray((failures == 0) & (test(0.0) | (np.diff(X.indptr) == X.shape[1])))

    return holds


def _in_ball(X: Any) -> Array:
    return np.asarray(row_norms(X, squared=True) < 1 - (X.shape[1] + 2) * EPSILON)


# Which rows lie in each domain. Rounded rows are hardly ever exactly on the sphere or the simplex.
ROW_TESTS: dict[str, tuple[Callable[[Any], Array], str]] = {
    "nonnegative": (_every_entry(lambda t: t >= 0), "no entry is negative"),
    "positive": (_every_entry(lambda t: t > 0), "every entry is above 0"),
    "ball": (_in_ball, "a row's length is below 1"),
    "unit": (_every_entry(lambda t: (t >= 0) & (t <= 1)), "every entry is from 0 to 1"),
    "binary": (_every_entry(lambda t: (t == 0) | (t == 1)), "every entry is 0 or 1"),
}


def covering_proof(kernel: Any, values: Mapping[str, Any], X: Any, rows: Array) -> Verdict | None:
    """A proof that the kernel is (conditionally) positive semidefinite on these rows. `values` has been checked."""
    if not kernels.is_formula(kernel):
        return None
    features = X.shape[1]
    if features > MAX_PER_FEATURE and kernels.formula(kernel, features).per_feature:
        return None
    numbers = {name: np.asarray(value, float).tolist() for name, value in values.items()}
    holds_rows = cache(lambda domain: domain in ROW_TESTS and bool(ROW_TESTS[domain][0](X)[rows].all()))
    return first_proof(partial(cached_proof, kernel, features, numbers), holds_rows)


def check_domain(verdict: Verdict, kernel: str, values: Mapping[str, Any], points: Any, X: Any) -> None:
    """Refuse rows of X that leave the proof's domain in a way that breaks the kernel. `points` are training rows.

    A proof's domain can be narrower than the kernel's: cosine is proved on positive data, as that excludes only 0.
    """
    if (domain := verdict.question["domain"]) == "real":
        return
    contains, meaning = ROW_TESTS[domain]
    if not len(outside := np.flatnonzero(~contains(X))):
        return
    probe = _with_mirror_images(sp.csr_array(points[:_PROBED]), sp.csr_array(X[outside[:_PROBED]]))
    gram = kernels.kernel_matrix(kernel, values, probe if sp.issparse(points) else probe.toarray(), movable=False)
    try:
        check_kernel(gram, np.arange(probe.shape[0]), allow_indefinite=False)
    except InputError:
        why = f": it is proved valid where {meaning}, and beyond that it is indefinite or not finite. "
        advice = "Change the data, or ", Term.ALLOW_INDEFINITE
        raise DataError("the kernel's domain leaves out ", outside, " of ", Term.DATA, why, *advice) from None


def _with_mirror_images(inside: Any, outside: Any) -> Any:
    """Both sets of rows, and again with the sign changed wherever an outside row is negative.

    So one slightly negative entry, which alone might show nothing, stands for all.
    """
    rows = sp.vstack([inside, outside], "csr")
    mirrored = rows.copy()
    mirrored.data[np.isin(rows.indices, outside.indices[outside.data < 0])] *= -1
    return sp.vstack([rows, mirrored], "csr")
