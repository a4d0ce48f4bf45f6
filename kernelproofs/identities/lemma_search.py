"""Finds the rule that evaluates each integral and sum, as the translator meets it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

from kernelproofs.algebra import display, powers
from kernelproofs.algebra.terms import PI, ZERO, Scalar, Stuck
from kernelproofs.algebra.translate import Translator, Unevaluated, Value
from kernelproofs.checker.identity.integrals import polynomial
from kernelproofs.checker.identity.integrands import MINUS_INFINITY, Integral, limits_of, read_integral
from kernelproofs.checker.identity.lemmas import Use, lemma
from kernelproofs.checker.records import Record, Step
from kernelproofs.formula.limits import constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import INFINITY, SCALAR, Apply
from kernelproofs.identities import antiderivatives
from kernelproofs.rejection import Rejected

Attempt = tuple[str, Record]
_MAX_NESTING = 12


@dataclass
class FoundLemmas:
    """`steps` collects the lemmas used. `hints` are obstacles to sums that were left as they are."""

    setting: Setting
    steps: list[Step] = field(default_factory=list)
    hints: list[Stuck] = field(default_factory=list)
    pending: list[Apply] = field(default_factory=list)

    def __call__(self, node: Apply, translator: Translator) -> Value | None:
        if len(self.pending) >= _MAX_NESTING or node in self.pending or node.op == "prod":
            return None
        obstacles: list[Rejected] = []
        self.pending.append(node)
        try:
            for rule, data in self._attempts(node, translator):
                known = len(self.steps)
                try:
                    value, step = lemma(rule, Use(node, translator, self.setting, data))
                except Rejected as obstacle:
                    del self.steps[known:]
                    obstacles.append(obstacle)
                    continue
                if step not in self.steps:
                    self.steps.append(step)
                return value
        except Rejected as obstacle:
            obstacles.append(obstacle)
        finally:
            self.pending.pop()
        signs = [o for o in obstacles if isinstance(o, Stuck) and o.about is not None and o.about.free]
        signs.sort(key=lambda o: o.about is None or not o.about.free <= node.names)
        if node.op == "sum" and not node.uses("oo"):
            self.hints += signs
            return None
        inner = [o for o in obstacles if isinstance(o, Unevaluated) and o.node in node.walk()]
        raise next(iter([*signs, *inner]), Unevaluated(node))

    def _attempts(self, node: Apply, translator: Translator) -> Iterator[Attempt]:
        if node.op == "sum":
            return _for_sum(node)
        # Looking at the integrand evaluates what is inside it. Those steps belong to no proof.
        return _for_integral(
            node, Translator(translator.facts, translator.kinds, FoundLemmas(self.setting, pending=self.pending))
        )


def _for_sum(node: Apply) -> Iterator[Attempt]:
    body, index, first, last = node.args
    if first == MINUS_INFINITY:
        yield "two-sided-sum", {}
    elif last == INFINITY:
        yield from (("power-series", {}), ("bernoulli-series", {}), ("rational-series", {}))
    elif constant(last) is None and body.uses("binomial", "factorial", "gamma"):
        yield "binomial-theorem", {}
    tops = [part.args[0] for part in body.walk() if isinstance(part, Apply) and part.op == "binomial"]
    if constant(first) is not None and constant(last) is None:
        yield from (("split-sum", {"at": show(top)}) for top in tops[:1] if top != last and index not in top.free)


def _for_integral(node: Apply, translator: Translator) -> Iterator[Attempt]:
    first, last = limits_of(node)
    finite = not first.uses("oo") and not last.uses("oo")
    if (
        first == INFINITY
        or last == MINUS_INFINITY
        or (finite and translator.facts.shows(translator(last) - translator(first), "<="))
    ):
        yield "orientation", {}
        return
    if finite and not translator.facts.shows(translator(last) - translator(first), ">"):
        with suppress(Rejected):
            for text in _antiderivatives(read_integral(node, translator, on_whole_line=True)):
                yield "antiderivative", {"antiderivative": text, "everywhere": True}
    integral = read_integral(node, translator)
    if node.uses("call"):
        yield "assumed-integral", {}
    if integral.low is None and integral.high is None:
        yield "gaussian-integral", {}
    if integral.variable.shape != SCALAR:
        return
    try:
        integrand = integral.inner(integral.body)
        kinks = [atom.args[0] for atom in integrand.atoms() if atom.kind in ("abs", "sign", "sinc")]
    except Stuck as stuck:
        if stuck.about is None or integral.name not in stuck.about.free:
            raise
        yield from _cut([stuck.about], integral, translator)
        raise
    if cuts := list(_cut(kinks, integral, translator)):
        yield from cuts
        return
    if integral.low is None and integral.high is None:
        yield "basset-integral", {}
    elif integral.high is None or finite:
        yield "beta-integral" if finite else "euler-integral", {}
    else:
        yield "reflection", {}
    if integral.low == ZERO and integral.high is None and node.uses("cos") and not node.uses("abs", "max", "min"):
        yield "even-integrand", {}
    yield from (("antiderivative", {"antiderivative": text}) for text in _antiderivatives(integral))
    if integral.low is None and integral.high is None:
        yield "split-integral", {"at": "0"}


def _antiderivatives(integral: Integral) -> Iterator[str]:
    if integral.body.shape == SCALAR:
        yield from antiderivatives.proposals(integral.inner.scalar(integral.body), integral.name, integral.inner.facts)


def _cut(kinks: list[Scalar], integral: Integral, outer: Translator) -> Iterator[Attempt]:
    """At the first place inside the range where one of these changes sign."""
    for root in (root for kink in kinks if integral.name in kink.free for root in _roots(kink, integral, outer)):
        gaps = [root - integral.low] if integral.low is not None else []
        gaps += [integral.high - root] if integral.high is not None else []
        if not any(outer.facts.shows(gap, "<=") for gap in gaps):
            for gap in gaps:
                outer.facts.require(gap, ">", "the place of a kink")
            yield "split-integral", {"at": display.as_text(root)}
            return


def _roots(kink: Scalar, integral: Integral, outer: Translator) -> Iterator[Scalar]:
    """Of a line, or of the sine or cosine of one, within a few turns of the origin."""
    atom = kink.atom
    is_wave = atom is not None and atom.kind in ("sin", "cos")
    with suppress(Stuck):
        line = polynomial(atom.args[0] if atom and is_wave else kink, integral.name)
        if max(line) == 1 and not (is_wave and (integral.low is None or integral.high is None)):
            turns = [PI * (k + Fraction(atom.kind == "cos", 2)) for k in range(-8, 9)] if atom and is_wave else [ZERO]
            yield from (powers.divide(turn - line.get(0, ZERO), line[1], outer.facts) for turn in turns)
