"""Steps that give an integral or a sum its value. Each is checked in the scope where it is used."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernelproofs.algebra import display, zero
from kernelproofs.algebra.terms import Scalar
from kernelproofs.algebra.translate import Translator, Value
from kernelproofs.checker.identity import integrals, power_series, rational_series, series, transforms
from kernelproofs.checker.records import Record, Rule, Step
from kernelproofs.errors import FormulaError
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import Apply, Node
from kernelproofs.rejection import Rejected, require


@dataclass(frozen=True)
class Use:
    """One application of a rule to the integral or sum `node`."""

    node: Apply
    translator: Translator
    setting: Setting
    data: Record

    @property
    def conditions(self) -> tuple[Node, ...]:
        return self.setting.conditions

    def formula(self, key: str) -> Node:
        require(isinstance(self.data.get(key), str), f"the step needs the formula '{key}'")
        return self.setting.read_evidence(self.data[key], self.node)


_LINEAR = "linearity of the Lebesgue integral"
VALUE_RULES: dict[Rule, Callable[[Use], Value]] = {
    Rule(
        "gaussian-integral",
        "For positive definite P, complex b and a polynomial p, the integral of p(w) exp(-w'Pw/2 + b'w) over R^n is "
        "(2 pi)^(n/2) det(P)^(-1/2) exp(b'P^-1 b/2) times the mean of p under N(P^-1 b, P^-1). For real b, "
        "p may instead be erf(u) with u linear, whose mean is erf(E u/sqrt(1 + 2 Var u)).",
        "the Gaussian integral, with Isserlis' theorem for the moments",
    ): integrals.gaussian,
    Rule(
        "antiderivative",
        "If F' = f on (a, b), and f is absolutely integrable there, its integral is F(b-) - F(a+).",
        "the fundamental theorem of calculus",
    ): integrals.antiderivative,
    Rule(
        "euler-integral",
        "Over t > 0, with a, b > 0: t^(s-1) exp(-at) gives gamma(s)/a^s for s > 0; t^(s-1) (b + at)^-q gives "
        "b^(s-q) a^-s B(s, q-s) for 0 < s < q; t^(s-1) exp(-at - b/t) gives 2 (b/a)^(s/2) K_s(2 sqrt(ab)). "
        "Likewise with t^p for t.",
        "DLMF 5.2.1, 5.12.3 and 10.32.10",
    ): transforms.half_line,
    Rule(
        "beta-integral",
        "For a, b > 0 the integral of t^(a-1) (1-t)^(b-1) over (0, 1) is gamma(a) gamma(b)/gamma(a + b).",
        "DLMF 5.12.1",
    ): transforms.beta,
    Rule(
        "basset-integral",
        "For a, v > 0 the integral of exp(iwt) (a^2 + w^2)^-(v+1/2) over the line is "
        "2 sqrt(pi) (|t|/2a)^v K_v(a|t|)/gamma(v + 1/2), or its limit at t = 0.",
        "DLMF 10.32.11, with 10.49.12 for half-integer v",
    ): transforms.matern_spectrum,
    Rule(
        "split-integral", "An integral from a to b is that from a to c plus that from c to b.", _LINEAR
    ): integrals.split,
    Rule(
        "orientation", "Exchanging an integral's limits negates it; equal limits give 0.", "definition"
    ): integrals.orientation,
    Rule(
        "reflection", "The integral of f(t) from a to b is that of f(-t) from -b to -a.", "substitution"
    ): integrals.reflection,
    Rule(
        "even-integrand", "An even function has half of its integral on t > 0.", "substitution"
    ): integrals.even_extension,
    Rule(
        "assumed-integral", "An integral of a finite sum is the sum of assumed integrals.", _LINEAR
    ): integrals.assumed,
    Rule(
        "power-series",
        "Inside its radius a power series converges absolutely and may be differentiated term by term. The table: "
        + "; ".join(row.value for row in power_series.POWER_SERIES)
        + ".",
        "Taylor's theorem; DLMF chapters 4, 7 and 10",
    ): power_series.power_series,
    Rule(
        "bernoulli-series",
        "For 0 <= t <= 2 pi and p >= 2, the sum over k >= 1 of cos(kt)/k^p (even p) or sin(kt)/k^p (odd p) is "
        "(-1)^(floor(p/2) - 1) (2 pi)^p B_p(t/2 pi)/(2 p!).",
        "DLMF 24.8.1 and 24.8.2",
    ): series.fourier_series,
    Rule(
        "binomial-theorem",
        "The sum of binomial(d, k) a^k b^(d-k) for k from 0 to d is (a + b)^d; so are its derivatives in a.",
        "the binomial theorem",
    ): series.binomial_theorem,
    Rule(
        "rational-series",
        "A rational term that is O(1/k^2) is summed by partial fractions, with the digamma function at multiples of "
        "1/4 and the zeta function at even numbers.",
        "Gauss's digamma theorem, and Euler's values of the zeta function",
    ): rational_series.rational_series,
    Rule(
        "two-sided-sum", "A series over all integers is that over k >= 0 plus that over k <= -1.", "definition"
    ): series.two_sided,
    Rule("split-sum", "A sum from a to b is that from a to c plus that from c + 1 to b.", "definition"): series.split,
}
_BY_NAME = {rule.name: evaluate for rule, evaluate in VALUE_RULES.items()}


def lemma(rule: str, use: Use) -> tuple[Value, Step]:
    """The value that a rule gives, and the step that says so."""
    try:
        value = _BY_NAME[rule](use)
    except FormulaError as error:
        raise Rejected(error.reason) from None
    stated = display.factored_tree(value) if isinstance(value, Scalar) else display.as_tree(value)
    return value, Step(rule, f"{show(use.node)} == {show(stated)}", (), use.data)


class GivenLemmas:
    """Supplies a translator with the values that these steps establish."""

    def __init__(self, steps: Sequence[Step], setting: Setting) -> None:
        self.setting, self.unused = setting, set(range(len(steps)))
        self.steps: dict[Node, list[tuple[int, Step, Node]]] = {}
        for position, step in enumerate(steps):
            claim = setting.read(step.claim)
            require(step.rule in _BY_NAME and not step.premises, f"{step.rule} does not evaluate an integral or a sum")
            require(isinstance(claim, Apply) and claim.op == "==", "a lemma is an equation")
            self.steps.setdefault(claim.children[0], []).append((position, step, claim.children[1]))

    def __call__(self, node: Apply, translator: Translator) -> Value | None:
        if not self.steps or any(name.startswith("#") for name in node.names):
            return None
        failure = None
        for position, step, stated in self.steps.get(self.setting.read(show(node)), []):
            try:
                value = _BY_NAME[step.rule](Use(node, translator, self.setting, step.data))
                require(_states(stated, value, translator), f"{step.rule} does not give {step.claim}")
            except Rejected as rejection:
                failure = rejection
                continue
            self.unused.discard(position)
            return value
        if failure is not None and node.op == "integral":
            raise failure
        return None

    def require_all_used(self) -> None:
        require(not self.unused, "a lemma is not used, or does not hold")


def _states(stated: Node, value: Value, translator: Translator) -> bool:
    """Whether the step's text says what the rule gave. The proof goes on with the rule's own value."""
    scratch = translator.facts.copy()
    scratch.trusting = True
    gap = Translator(scratch, translator.kinds)(stated) - value
    return zero.is_zero(gap, scratch) if isinstance(gap, Scalar) else zero.is_zero_matrix(gap, scratch)
