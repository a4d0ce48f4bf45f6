"""Asks the prover only what no earlier fit has settled, and only what it could prove."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from kernelproofs import budget
from kernelproofs.checker.kernel.instance import Instance, Parameter, parameters_of
from kernelproofs.codegen import cache
from kernelproofs.codegen.parameters import layout
from kernelproofs.estimators import kernels
from kernelproofs.formula import balls
from kernelproofs.formula.kernel import Kernel, read_kernel
from kernelproofs.rejection import Rejected
from kernelproofs.verdicts import Verdict
from kernelproofs_solvers import tasks

Numbers = Mapping[str, Any]  # a float or a list of them for each parameter

_QUESTION = ("claim", "dim", "domain", "assume")
_WORTH_KEEPING = 5_000  # steps of a search that failed
_AT_ORIGIN = 5_000  # terms of loops
_NEAR, _JUMP = Fraction(1, 2**300), 1e-6


def known_proof(formula: str, features: int, numbers: Numbers, domain: str, kind: str) -> Verdict | None:
    """A proof that the checker has accepted, here or in an earlier process, and whose assumptions these values meet.

    A proof is kept for all values of the same signs, and a failure for just the values that it was for.
    """
    question = "proof", formula, features, domain, kind
    region, exact = (question, _signs(numbers)), (question, sorted(numbers.items()))
    if (kept := _kept(region)) and _meets(kept[1], features, numbers):
        return kept[0]
    if cache.recall(exact) or (domain != "positive" and _breaks_at_origin(formula, features, numbers)):
        return None
    from kernelproofs.psd.validity import proof_on

    with budget.within(steps=sys.maxsize) as limit:
        verdict = proof_on(formula, features, numbers, domain, kind)
    if verdict:
        cache.keep(region, (verdict, read_kernel(*(verdict.question[key] for key in _QUESTION))))
        _kept.cache_clear()
    elif sys.maxsize - limit.steps > _WORTH_KEEPING:
        cache.keep(exact, None)
    return verdict


def _signs(numbers: Numbers) -> tuple[tuple[str, int, int, bool], ...]:
    """For each parameter, the signs of its least and greatest values, and whether all are whole."""
    arrays = {name: np.asarray(numbers[name]) for name in sorted(numbers)}
    return tuple((name, int(np.sign(a.min())), int(np.sign(a.max())), not (a % 1).any()) for name, a in arrays.items())


@lru_cache(maxsize=256)
def _kept(region: object) -> tuple[Verdict, Kernel] | None:
    """The verdict, and the kernel with the assumptions that it was proved under."""
    return next(iter(cache.recall(region)), None)


def allows(kernel: Kernel, features: int, numbers: Numbers) -> bool:
    """Whether any proof about the kernel covers these values, even one that leaves out a thin set such as sigma = 0."""
    from kernelproofs.checker.kernel.exclusions import divisors, without_zeros

    return _meets(without_zeros(kernel, divisors(kernel)), features, numbers)


def _meets(kernel: Kernel, features: int, numbers: Numbers) -> bool:
    """Whether these values meet the kernel's assumptions. One number stands for each entry of a parameter like l[i]."""
    values: dict[str, Parameter] = {}
    for name in kernel.parameters:
        entries = tuple(map(Fraction, np.ravel(numbers[name]).tolist()))
        copies = 1 if np.ndim(numbers[name]) else features
        values[name] = entries * copies if name in kernel.per_feature else entries[0]
    with balls.precision(128), suppress(ArithmeticError, Rejected):
        return parameters_of(kernel).keys() == values.keys() and Instance(kernel, features, values).is_allowed()
    return False


def _breaks_at_origin(formula: str, features: int, numbers: Numbers) -> bool:
    """Whether the formula has no value there, and differs between two pairs of points beside it, as cosine does.

    Then it is no kernel on a domain that holds the origin, and a search there would use up its budget.
    """
    tasks.load("sympy")
    from kernelproofs.certificate.enclosure import Formula

    parameters = layout(kernels.formula(formula, features)[0])
    bound = Formula(parameters.steps, parameters.checked(numbers, features), features)
    x, z = ({c: balls.exact(k * _NEAR) for c, k in enumerate(sizes[:features], 1)} for sizes in ((1, 2), (3, 1)))
    with budget.within(steps=_AT_ORIGIN), np.errstate(all="ignore"):
        if bound.is_undefined({}, {}):
            same, apart = (bound.enclose(bound.plan.profile, x, other) for other in (x, z))
            return bool(abs(same - apart).lo > _JUMP)
    return False
