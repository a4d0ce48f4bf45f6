"""Shows that a denominator vanishes only on a thin set, for each size and each value of the whole numbers.

Take any allowed point p. Let some real names move, and keep all others as they are at p. Suppose that

1. each condition on the moving names is convex in them, or else is strict and continuous near p;
2. there is a target q that meets the convex conditions, and at which the denominator is not 0;
3. the denominator is analytic on the segment from p to q, except at poles.

Then the start of the segment is allowed. By the identity theorem the denominator is not 0 on any stretch of
the segment, so p is a limit of allowed points at which it is not 0. The size and the whole numbers never
move, and q is a formula in them, so this holds for each of their values. The values of a family or of a
declared function can move like any other real numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from kernelproofs.algebra import conditions, display, hints
from kernelproofs.algebra.terms import Stuck
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.identity.targets import Target
from kernelproofs.checker.records import Record
from kernelproofs.errors import FormulaError, InputError
from kernelproofs.formula.degrees import are_fixed, degree, is_convex
from kernelproofs.formula.functions import row
from kernelproofs.formula.printer import show
from kernelproofs.formula.properties import analytic_where, is_continuous_on_open_domain, same_sign
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import ONE, SCALAR, ZERO, Apply, Name, Node, Number, apply, comparison_in, substitute
from kernelproofs_solvers.lazy import cached_property

# These, like the functions that are meromorphic, have no branch points, so a line can go round each pole.
_RATIONAL = ("+", "neg", "*", "/", "dot", "transpose", "trace", "det", "inv", "list")
_SIMPLIFIED = ("diff", "abs", "sqrt", "min", "max")
_CONTINUOUS = ("min", "max", "norm", "norm1")  # everywhere

# Says whether an operation with a branch point or a corner is harmless. It gets the names bound around it.
Harmless = Callable[[Apply, frozenset[str]], bool]


def has_thin_zeros(denominator: Node, setting: Setting, is_empty: Callable[[Setting], bool]) -> bool:
    """`is_empty` shows that nothing meets the conditions of a setting."""
    known = conditions.scope(setting.dim, setting.kinds, setting.conditions)

    def is_thin(factor: Node) -> bool:
        match factor:
            case _ if _shows(apply("!=", factor, ZERO), known):
                return True
            case Apply("dot", (vector, other)) if vector == other:
                vanishing = build("==", vector, ZERO)
            case _:
                vanishing = build("==", factor, ZERO)
        hints.adviser().advise(inquiry := ThinInquiry(factor, setting, known))
        return inquiry.is_thin or is_empty(setting.assuming(vanishing))

    try:
        value = known.scalar(denominator)
    except Stuck:
        return False
    if all(map(is_thin, _factors(denominator))):
        return True
    with suppress(Stuck):
        # Normal forms carry out derivatives, and drop an `abs` whose sign is known.
        if denominator.uses(*_SIMPLIFIED) and all(map(is_thin, _factors(display.factored_tree(value)))):
            return True
    with suppress(FormulaError):
        if (reduced := _without_one_name(denominator, setting)) is not None:
            return has_thin_zeros(*reduced, is_empty)
    return False


def _without_one_name(denominator: Node, setting: Setting) -> tuple[Node, Setting] | None:
    """An equation s == g makes the domain the graph of g, so g can stand for s, if g is continuous."""
    for equation in setting.conditions:
        sides = equation.args if isinstance(equation, Apply) and equation.op == "==" else ()
        for name, value in zip(sides, reversed(sides), strict=True):
            if isinstance(name, Name) and name.shape == SCALAR and name not in value.free:
                if setting.words.is_size(name.name):
                    continue
                others = (substitute(c, {name.name: value}) for c in setting.conditions if c != equation)
                # This holds wherever g is defined, and lets a name move only if g is continuous in it.
                is_defined = apply("!=", apply("+", value, ONE), value)
                return substitute(denominator, {name.name: value}), replace(setting, conditions=(*others, is_defined))
    return None


def _factors(node: Node) -> list[Node]:
    """Where the node is 0, one of these is."""
    match node:
        case Apply("*", parts) if all(part.shape == SCALAR for part in parts):
            return [factor for part in parts for factor in _factors(part)]
        case Apply("neg" | "/" | "^" | "abs", (inner, *_)):
            return _factors(inner)
        case Apply("norm" | "norm1", (vector,)):
            return [apply("dot", vector, vector)]
        case Apply() if (simpler := same_sign(node)) is not None:
            return _factors(simpler)
    return [node]


@dataclass
class ThinInquiry:
    """A hint gives the level of each moving name, and the entries of their patterns: see `Target`."""

    factor: Node
    setting: Setting
    known: Translator
    is_thin: bool = False

    @property
    def subject(self) -> str:
        return f"thin {show(self.factor)}"

    def follow(self, hint: hints.Hint) -> bool:
        levels, entries = hint
        move = Move(self.factor, self.setting, self.known, frozenset(levels))
        with suppress(Stuck, InputError):
            self.is_thin = self.is_thin or (move.is_valid and move.target(entries).is_met(levels))
        return self.is_thin


class Move:
    def __init__(self, factor: Node, setting: Setting, known: Translator, names: frozenset[str]) -> None:
        self.factor, self.setting, self.known, self.names = factor, setting, known, names
        self.involved = [condition for condition in setting.conditions if not names.isdisjoint(condition.names)]
        self.convex = [condition for condition in self.involved if _is_convex_condition(condition, names)]

    @property
    def is_valid(self) -> bool:
        """Whether 1 and 3 hold."""
        if any(map(self.setting.words.is_size, self.names)):
            return False
        others = (condition for condition in self.involved if condition not in self.convex)
        return all(map(self._is_open, others)) and _is_smooth(self.factor, self.names, self.known, self._is_analytic)

    def target(self, entries: Record) -> Target:
        # Without branch points the segment may leave the domain, so the target need not meet a strict condition.
        may_leave = _is_smooth(self.factor, self.names, self.known, lambda node, bound: False)
        needed = [c for c in self.convex if not may_leave or comparison_in(c).op not in ("<", ">")]
        return Target([*needed, apply("!=", self.factor, ZERO)], self.names, self.setting, entries)

    @cached_property
    def _on_segment(self) -> Translator:
        """Knows what holds all along the segment. A matrix may become singular on the way."""
        kinds = {name: "general" if kind == "invertible" else kind for name, kind in self.setting.kinds.items()}
        kept = [c for c in self.setting.conditions if c in self.convex or c not in self.involved]
        return conditions.scope(self.setting.dim, kinds, kept)

    def _is_analytic(self, node: Apply, bound: frozenset[str]) -> bool:
        return (clear := _clear_of_branch_points(node)) is not None and _shows(clear, self._on_segment, bound)

    def _is_open(self, condition: Node) -> bool:
        core = comparison_in(condition)
        bound = core.names - condition.names
        return core.op in ("<", ">", "!=") and all(
            _is_smooth(side, self.names - bound, self.known, self._is_continuous, bound) for side in core.args
        )

    def _is_continuous(self, node: Apply, bound: frozenset[str]) -> bool:
        if node.op in _CONTINUOUS or is_continuous_on_open_domain(node.op):
            return True
        if node.op == "sqrt" and _shows(apply(">=", node.args[0], ZERO), self._on_segment, bound):
            return True
        # A general covariance is symmetric at p, but need not be so nearby.
        scope = self._on_segment if node.op == "normal" else self.known
        return (clear := _clear_of_branch_points(node)) is not None and _shows(clear, scope, bound)


def _is_convex_condition(condition: Node, names: frozenset[str]) -> bool:
    match condition:
        case Apply("forall", (part, index, *_)):
            return _is_convex_condition(part, names - index.names)
        case Apply("==", sides):
            return all(degree(side, names) <= 1 for side in sides)
        case Apply("<" | "<=", (low, high)) | Apply(">" | ">=", (high, low)):
            return is_convex(low, names) and degree(high, names) <= 1
    return False


def _is_smooth(
    node: Node, names: frozenset[str], known: Translator, harmless: Harmless, bound: frozenset[str] = frozenset()
) -> bool:
    """Whether the names pass only through operations that are single-valued or harmless."""
    if isinstance(node, Name) or names.isdisjoint(node.names):
        return True
    assert isinstance(node, Apply)
    first, *others = node.args
    match node:
        case Apply("sum" | "prod", (_, index, *limits)):
            is_finite = are_fixed(limits, names) and not any(limit.uses("oo") for limit in limits)
            return is_finite and _is_smooth(first, names - index.names, known, harmless, bound | index.names)
        case Apply("member" | "call" | "coordinate"):
            return are_fixed(others, names) and _is_smooth(first, names, known, harmless, bound)
        case Apply("^", (Apply("norm", (vector,)), Number(count))) if count % 2 == 0:
            return _is_smooth(vector, names, known, harmless, bound)
        case Apply("^", (_, exponent)) if are_fixed(others, names) and _is_whole(exponent, known, bound):
            return _is_smooth(first, names, known, harmless, bound)
        case Apply("^") if are_fixed([first], names) and _shows(apply(">", first, ZERO), known, bound):
            return _is_smooth(others[0], names, known, harmless, bound)
    smooth_inside = all(_is_smooth(arg, names, known, harmless, bound) for arg in node.args)
    return smooth_inside and (node.op in _RATIONAL or row(node.op).is_meromorphic or harmless(node, bound))


def _is_whole(exponent: Node, known: Translator, bound: frozenset[str]) -> bool:
    return _shows(apply("integer", exponent), known, bound)


def _clear_of_branch_points(node: Apply) -> Node | None:
    """A comparison under which the operation is analytic. To show it is also to show that its sides are defined."""
    match node:
        case Apply("^", (base, _)):
            return apply(">", base, ZERO)
        case Apply("norm", (vector,)):
            return apply(">", apply("dot", vector, vector), ZERO)
        case Apply("normal"):
            return apply("==", node, node)
    return analytic_where(node)


def _shows(comparison: Node, translator: Translator, bound: frozenset[str] = frozenset()) -> bool:
    with suppress(Stuck):
        return conditions.holds(comparison, translator.without(bound))
    return False
