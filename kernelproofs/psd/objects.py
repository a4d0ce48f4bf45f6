"""A question about a scikit-learn kernel object. Its verdict is about the matrices that `kernel(X)` returns.

White noise goes to each row, not to each point, so two equal rows do not share it. Every matrix, with or without equal
rows, is positive semidefinite exactly if the kernel without noise is, and the noise adds nothing negative.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from kernelproofs.checker.kernel.record import check_proof
from kernelproofs.checker.records import Record
from kernelproofs.errors import InputError
from kernelproofs.explanation.sentences import say
from kernelproofs.psd.question import KernelQuestion
from kernelproofs.readers import sklearn_kernels
from kernelproofs.readers.source import Source
from kernelproofs.rejection import ATTEMPT_FAILURES, Rejected
from kernelproofs.sampling.floats import Array
from kernelproofs.verdicts import Verdict


class ObjectQuestion(KernelQuestion):
    """`claim` is the formula that has the object's values on distinct rows."""

    def __init__(self, source: Source, dim: object, domain: str, assume: Sequence[str], kind: str) -> None:
        super().__init__(source.text, source.dimension(dim), source.domain(domain), assume, kind)
        obj = source.runnable
        self.source, self.obj, self.was_unconfirmed = source, obj, False
        self._smooth, self._noise = sklearn_kernels.without_noise(obj), sklearn_kernels.noise_of(obj)
        self._parts: dict[tuple[str, str], KernelQuestion] = {}
        self._proved: dict[tuple[str, str], Verdict] = {}
        try:
            self._gram(np.eye(2, source.dim or 1))
        except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"scikit-learn cannot run this kernel: {error}") from None

    def but(self, **changes: Any) -> KernelQuestion:
        """Unless the formula changes, the new question is about the object too, so that remarks hold for it."""
        changed = super().but(**changes)
        if "claim" in changes:
            return changed
        return ObjectQuestion(self.source, changed.kernel.dim, changed.kernel.domain, changed.assume, changed.kind)

    def proved(self, steps: int) -> Verdict | None:
        smooth, noise = self._smooth, self._noise
        if noise is None:
            return self._proof(smooth, self.kind, steps)
        weaker = "psd" if self.kind == "strict" else self.kind
        if not (self._proof(smooth, weaker, steps) and (of_noise := self._proof(noise, "psd", steps))):
            return None
        if not self._takes_limits(smooth, weaker):
            # The exponent keeps the proof search from taking the noise apart.
            if whole := self._proof(noise if smooth == "0" else f"{smooth} + ({noise})^1", self.kind, steps):
                return whole
        # A limit on the diagonal would leave the noise out of one formula, so there are two proofs.
        if part := self._proof(smooth, self.kind, steps):
            added = self._part(noise, "psd").kernel.tree
            note = say("The object adds the white noise {}, which is proved positive semidefinite too.", added)
            return replace(part, evidence={**part.evidence, "noise": of_noise.to_dict()}, notes=(note,))
        return None

    def _proof(self, claim: str, kind: str, steps: int) -> Verdict | None:
        if (claim, kind) not in self._proved:
            with suppress(*ATTEMPT_FAILURES):
                if verdict := self._part(claim, kind).proved(steps):
                    self._proved[claim, kind] = verdict
        # Where it divides by zero, the formula may have a limit, but the object has NaN.
        if (
            (claim, kind) in self._proved
            and sklearn_kernels.may_divide_by_zero(self.obj)
            and self._takes_limits(claim, kind)
        ):
            return None
        return self._proved.get((claim, kind))

    def _takes_limits(self, claim: str, kind: str) -> bool:
        return bool(
            check_proof(self._part(claim, kind).kernel, kind, self._proved[claim, kind].evidence).theorem.generic
        )

    def check(self, witness: Record) -> None:
        super().check(witness)
        if not self._shows(witness):
            self.was_unconfirmed = True
            raise Rejected("the object does not show the fault")

    def unknown(self, *, timed_out: bool) -> Verdict:
        if self.was_unconfirmed:
            line = "The formula has a counterexample, but the object does not show it when it is run in float64."
            return self._verdict("unknown", {}, [line])
        asked = [question for key, question in self._parts.items() if key not in self._proved]
        if asked:
            return self._verdict("unknown", {}, asked[0].unknown(timed_out=timed_out).explanation)
        if timed_out:
            return super().unknown(timed_out=True)
        return self._verdict("unknown", {}, ["No counterexample was found, but the object may divide by zero."])

    def _part(self, claim: str, kind: str) -> KernelQuestion:
        """The question about one formula. It is kept, so that its search goes on where it stopped."""
        if (claim, kind) not in self._parts:
            self._parts[claim, kind] = self.but(claim=claim, kind=kind)
        return self._parts[claim, kind]

    def _gram(self, points: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(self.obj(points), dtype=float)

    def _shows(self, witness: Record) -> bool:
        """Whether the witness holds when the object is run, in any order of summation."""
        with np.errstate(all="ignore"), suppress(ArithmeticError, ValueError):
            gram = self._gram(np.array([_floats(point) for point in witness["points"]]))
            if "weights" not in witness:
                return bool(witness.get("undefined")) and not np.isfinite(gram).all()
            weights = _floats(witness["weights"])
            rounding = 4 * len(weights) * np.finfo(float).eps * (abs(weights) @ abs(gram) @ abs(weights))
            return bool(weights @ gram @ weights < -rounding)
        return False


def _floats(texts: Sequence[str]) -> Array:
    return np.array([float(Fraction(text)) for text in texts])
