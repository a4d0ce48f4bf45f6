"""Keeps the proofs that fits have found, and skips searches that are sure to fail."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from kernelproofs import budget
from kernelproofs.codegen import cache
from kernelproofs.codegen.sparse.compiled import ignores_added_zeros
from kernelproofs.errors import InputError
from kernelproofs.estimators import kernels
from kernelproofs.formula import balls
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.kernel import Kernel, read_kernel
from kernelproofs.psd import validity
from kernelproofs.rejection import Rejected
from kernelproofs.verdicts import Verdict

Numbers = Mapping[str, Any]  # a float or a list of them for each parameter

_QUESTION = ("claim", "dim", "domain", "assume")
_WORTH_KEEPING = 5_000  # a failed search is remembered if it took more steps than this
_AT_ORIGIN = 20_000  # steps of the test for a value at the origin
_FEW = 3  # the dimension in which that test is tried first


def cached_proof(formula: str, features: int, numbers: Numbers, domain: str, kind: str) -> Verdict | None:
    """A proof that the checker has accepted, here or in an earlier process, and whose assumptions these values meet.

    A proof is kept for all values of the same signs, and a failure for just the values that it was for.
    """
    question = "proof", formula, features, domain, kind
    region, exact = (question, _region(numbers)), (question, sorted(numbers.items()))
    if (kept := _kept(region)) and validity.meets(kept[1], features, numbers):
        return kept[0]
    if cache.recall(exact) or (
        not DOMAINS[domain].is_nonzero and _is_undefined_at_origin(formula, features, numbers, domain)
    ):
        return None
    with budget.within(steps=sys.maxsize) as limit:
        verdict = validity.proof_on(formula, features, numbers, domain, kind)
    if verdict:
        cache.keep(region, (verdict, read_kernel(*(verdict.question[key] for key in _QUESTION))))
        _kept.cache_clear()
    elif sys.maxsize - limit.steps > _WORTH_KEEPING:
        cache.keep(exact, None)
    return verdict


def _region(numbers: Numbers) -> tuple[tuple[str, int, int, bool], ...]:
    """For each parameter, the signs of its least and greatest values, and whether all are whole."""
    arrays = {name: np.asarray(numbers[name]) for name in sorted(numbers)}
    return tuple((name, int(np.sign(a.min())), int(np.sign(a.max())), not (a % 1).any()) for name, a in arrays.items())


@lru_cache(maxsize=256)
def _kept(region: object) -> tuple[Verdict, Kernel] | None:
    """The verdict, and the kernel with the assumptions that it was proved under."""
    return next(iter(cache.recall(region)), None)


def _is_undefined_at_origin(formula: str, features: int, numbers: Numbers, domain: str) -> bool:
    """Whether the formula is shown to have neither a value nor a limit at the origin of this domain, like cosine.

    Then it is no kernel on the domain, and a search for a proof would use up its budget.
    """
    with budget.within(steps=_AT_ORIGIN), balls.precision(128), suppress(ArithmeticError, InputError, Rejected):
        # The test is quick in a few dimensions, and its answer carries over if further zeros change nothing.
        for dim in sorted({min(features, _FEW), features}):
            budget.tick(dim)
            kernel = replace(kernels.formula(formula, dim), domain=domain)
            validity.require_undefined_at_origin(validity.instance_at(kernel, dim, numbers))
            if dim == features or ignores_added_zeros(kernel, dim):
                return True
    return False
