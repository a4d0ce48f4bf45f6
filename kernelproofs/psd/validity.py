"""Whether a proof covers a fit. A formula is proved once for a whole region of parameter values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, partial
from itertools import product, starmap

import numpy as np

from kernelproofs.errors import InputError
from kernelproofs.formula import balls
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.evaluate import Evaluator
from kernelproofs.formula.instance import Instance, Parameter, parameters_of
from kernelproofs.formula.kernel import Kernel, read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node, Size
from kernelproofs.rejection import Rejected
from kernelproofs.verdicts import Verdict

_STEPS = 60_000
_MAX_ADDED = 4
_MAX_FIXED_DIMENSION = 8
# The order in which domains are tried. A search that fails is the costly kind, and this order has the fewest.
_DOMAINS = tuple(dict.fromkeys(["real", "nonnegative", "positive", "ball", "unit", "binary", *DOMAINS]))
_KINDS = "psd", "conditional"

Values = Mapping[str, float | Sequence[float]]
Attempt = tuple[Verdict | None, tuple[Node, ...]]  # a proof, or the conditions that the rules missed


def proof_for_fit(
    formula: str, dim: int, parameters: Values, domains: Collection[str] = (), kinds: Sequence[str] = _KINDS
) -> Verdict | None:
    """A checked proof whose dimension, domain and assumptions take in this fit, or None.

    `parameters` gives a finite value to each of the formula's parameters, and a sequence to one such as `l[i]`.
    `domains` are those that hold all the data. The verdict's `question` gives the `domain` that later points must
    lie in, and the `definiteness` that was proved, the first possible of `kinds`.
    """
    return first_proof(partial(proof_on, formula, dim, parameters), lambda domain: domain in domains, kinds)


def first_proof(
    prove: Callable[[str, str], Verdict | None], holds_data: Callable[[str], bool], kinds: Sequence[str] = _KINDS
) -> Verdict | None:
    """Try `prove(domain, kind)` for each kind, on each domain that holds the data."""
    attempts = ((domain, kind) for kind, domain in product(kinds, _DOMAINS) if domain == "real" or holds_data(domain))
    return next(filter(None, starmap(prove, attempts)), None)


def proof_on(formula: str, dim: int, parameters: Values, domain: str, kind: str) -> Verdict | None:
    """`proof_for_fit`, for one domain and one kind of definiteness."""
    kernel = _read(formula, dim)
    if missing := [name for name in kernel.parameters if name not in parameters]:
        raise InputError(f"the kernel's parameter {missing[0]} has no value")
    fit = instance_at(kernel, dim, parameters)
    sizes: list[Size] = ["n", dim] if dim <= _MAX_FIXED_DIMENSION or kernel.tree.uses("coordinate") else ["n"]
    for size in (size for size in sizes if _reads_alike(formula, size, kernel)):
        assume = _signs(kernel, fit.params)
        for _ in range(_MAX_ADDED + 1):
            verdict, wanted = _attempt(formula, size, domain, assume, kind)
            if verdict and all(_holds(c, fit) for c in wanted):
                return verdict
            if verdict or (met := next((c for c in wanted if _holds(c, fit)), None)) is None:
                break
            assume = (*assume, show(met))
    return None


@lru_cache(maxsize=256)
def _read(formula: str, dim: Size) -> Kernel:
    return read_kernel(formula, dim)


def _reads_alike(formula: str, dim: Size, fitted: Kernel) -> bool:
    """`x1` has no meaning in every dimension, and `x^T` is a transpose there but a power in one dimension."""
    try:
        return _read(formula, dim).parameters == fitted.parameters
    except InputError:
        return False


@lru_cache(maxsize=4096)
def _attempt(formula: str, dim: Size, domain: str, assume: tuple[str, ...], kind: str) -> Attempt:
    """A proof with all its conditions, or none with the conditions that were missed."""
    from kernelproofs.psd.question import KernelQuestion  # slow to import, and a fit with a cached proof needs none

    try:
        question = KernelQuestion(formula, dim, domain, assume, kind)
        # A proof may leave out a thin set such as sigma = 0. A fit could lie in it, so that becomes an assumption.
        if nonzero := [f"{show(divisor)} != 0" for divisor in question.excluded]:
            question = question.but(assume=[*assume, *nonzero])
        verdict = None if question.excluded else question.proved(_STEPS)
    except InputError:  # an added assumption may be beyond the limits on formulas
        return None, ()
    if verdict:
        return verdict, question.kernel.setting.conditions
    missed = [c for c in question.missing_conditions() if show(c) not in assume]
    return None, tuple(c for c in missed if _is_about_parameters(c, question.kernel))


def _is_about_parameters(condition: Node, kernel: Kernel) -> bool:
    """A rule may also miss a condition on a variable of its own, which no assumption can supply."""
    indices = {part.args[1] for part in condition.walk() if isinstance(part, Apply) and part.op == "member"}
    return all(name.name in (*kernel.parameters, "n") or name in indices for name in condition.free)


def instance_at(kernel: Kernel, dim: int, parameters: Values) -> Instance:
    """The kernel at exactly these values. One number stands for every entry of a parameter such as `l[i]`."""

    def exact(name: str) -> Parameter:
        value = np.asarray(parameters[name], float).tolist()
        if isinstance(value, list):
            return tuple(map(Fraction, value))
        return (Fraction(value),) * dim if name in kernel.per_feature else Fraction(value)

    return Instance(kernel, dim, {name: exact(name) for name in kernel.parameters})


def _signs(kernel: Kernel, values: Mapping[str, Parameter]) -> tuple[str, ...]:
    """The region to prove the formula on: each parameter's sign, and that whole exponents are whole."""
    exponents = [part.args[1] for part in kernel.tree.walk() if isinstance(part, Apply) and part.op == "^"]
    found = []
    for name, value in values.items():
        entries, subject = (value, f"{name}[i]") if isinstance(value, tuple) else ((value,), name)
        low, high = min(entries), max(entries)
        if low >= 0 or high <= 0:
            found.append(f"{subject} {'>' if low > 0 else '<' if high < 0 else '>=' if low == 0 else '<='} 0")
        if isinstance(value, Fraction) and value.denominator == 1 and any(name in e.names for e in exponents):
            found.append(f"{name} integer")
    return tuple(found)


def _holds(condition: Node, fit: Instance) -> bool:
    """Whether the fit's values meet the condition. A free index stands for every coordinate."""
    for index in condition.names - fit.params.keys() - {"n"}:
        condition = Apply("forall", (condition, next(name for name in condition.free if name.name == index)))
    try:
        with balls.precision(128):
            return Evaluator(fit.n, fit.values).holds(condition, range(1, fit.n + 1))
    except (ArithmeticError, Rejected):
        return False


def allows(kernel: Kernel, features: int, numbers: Mapping[str, float | Sequence[float]]) -> bool:
    """Whether any proof about the kernel covers these values, even one that leaves out a thin set such as sigma = 0."""
    from kernelproofs.checker.kernel.exclusions import divisors, without_zeros

    return meets(without_zeros(kernel, divisors(kernel)), features, numbers)


def meets(kernel: Kernel, features: int, numbers: Mapping[str, float | Sequence[float]]) -> bool:
    """Whether these values meet the kernel's assumptions."""
    fit = instance_at(kernel, features, numbers)
    with balls.precision(128), suppress(ArithmeticError, Rejected):
        return parameters_of(kernel).keys() == fit.params.keys() and fit.is_allowed()
    return False


def require_undefined_at_origin(fit: Instance) -> None:
    """Raises unless the kernel certainly has neither a value nor a limit there."""
    from kernelproofs.checker.kernel.singularities import why_undefined

    why_undefined(fit, (Fraction(0),) * fit.n, (Fraction(0),) * fit.n)
