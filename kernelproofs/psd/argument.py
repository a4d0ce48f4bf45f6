"""A question, a proof and a failed search, in words."""

from __future__ import annotations

from collections.abc import Sequence

from flint import arb, fmpq

from kernelproofs.checker.kernel.exclusions import left_out
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.checker.kernel.record import goal
from kernelproofs.checker.kernel.witness import Violation, check_witness
from kernelproofs.checker.records import Record
from kernelproofs.formula.families import members_in
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.kernel_trees import has_points
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, Node
from kernelproofs.psd.proofs.search import ProofSearch

PROPERTIES = {
    "psd": "positive semidefinite",
    "strict": "strictly positive definite",
    "conditional": "conditionally positive semidefinite",
}
_NAMES = {"psd": "PSD", "cnd": "CND", "arc": "a squared great-circle distance"}
PLACES = {
    "real": "all real points",
    "positive": "points with positive coordinates",
    "nonnegative": "points with nonnegative coordinates",
    "unit": "the unit cube",
    "sphere": "the unit sphere",
    "ball": "the open unit ball",
    "simplex": "the simplex",
    "binary": "points with coordinates 0 and 1",
}
_MAX_HINTS = 3

_SHOWN_POINTS = 12


def reading(kernel: Kernel, kind: str, excluded: Sequence[Node] | None = None) -> tuple[str, ...]:
    """The question in words. `excluded` saves working out again what it leaves out."""
    excluded = left_out(kernel) if excluded is None else excluded
    where = "every dimension" if kernel.dim == "n" else f"dimension {kernel.dim}"
    assumed = ", ".join(map(show, kernel.setting.conditions))
    head = f"k(x, z) = {show(kernel.tree)} is {PROPERTIES[kind]}{proviso(excluded)}"
    lines = [head, f"on {PLACES[kernel.domain]} in {where}" + (f", assuming {assumed}" if assumed else "")]
    if excluded:
        zeros = " or ".join(_compared(divisor, "=", "some") for divisor in excluded)
        lines.append(f"except on the thin set where {zeros}, as the formula has no value there for any pair of points")
    return tuple(lines)


def proviso(excluded: Sequence[Node], opening: str = " for ") -> str:
    """Such as " for sigma != 0", or nothing."""
    return opening + " and ".join(_compared(divisor, "!=", "every") for divisor in excluded) if excluded else ""


def _compared(divisor: Node, relation: str, quantifier: str) -> str:
    match divisor:
        case Apply("prod", (term, index, first, last)):
            indices = f"{quantifier} {show(index)} from {show(first)} to {show(last)}"
            return f"{_compared(term, relation, quantifier)} ({indices})"
    return f"{show(divisor)} {relation} 0"


def argument(theorem: Theorem, kernel: Kernel, kind: str) -> tuple[str, ...]:
    """Numbered steps, each once. A rule's statement follows its first use."""
    lines: list[str] = []
    numbers: dict[str, int] = {}
    explained: set[str] = set()

    def told(step: Theorem) -> int:
        premises = ", ".join(str(told(premise)) for premise in step.premises)
        rule, name = (
            step.law.rule,
            "strictly PD" if kind == "strict" and step.says.strict else _NAMES[step.says.property],
        )
        says = f"{show(step.tree)} is {name}"
        line = f"{says}{_place(step, theorem)}, by {rule.name}{f' from {premises}' * bool(premises)}."
        if line not in numbers:
            numbers[line] = len(numbers) + 1
            lines.append(f"{numbers[line]}. {line}")
            if rule.name not in explained:
                explained.add(rule.name)
                lines.append(f"     {rule.statement}")
        return numbers[line]

    told(theorem)
    if any(" is CND" in line for line in numbers):
        lines.append("CND is conditionally negative definite: Σ ci cj g(pi, pj) <= 0 whenever Σ ci = 0.")
    if theorem.generic:
        lines.append(f"Unless {' and '.join(map(show, theorem.generic))}, the kernel's value is its limit.")
    if theorem.space.domain != kernel.domain:
        lines.append(f"This holds on {PLACES[theorem.space.domain]}, and so on {PLACES[kernel.domain]}.")
    return tuple(lines)


def _place(step: Theorem, root: Theorem) -> str:
    space = step.space
    parts = [f"for each {name}" for name, _, _ in space.indices]
    parts += [f"on {PLACES[space.domain]}"] * (space.domain != root.space.domain)
    parts += ["in every dimension"] * (space.dim != root.space.dim)
    parts += [f"where {' and '.join(map(show, space.excluded))}"] * bool(space.excluded)
    return "".join(f" {part}" for part in parts)


def obstacles(proofs: ProofSearch) -> list[str]:
    """The smallest part that resisted, and the side conditions that a theorem was missing."""
    if proofs.is_only_psd:
        known = f"The kernel is positive semidefinite{proviso(proofs.excluded)}"
        return [f"{known}, but no proof was found that it is strictly so, and it may not be."]
    search, written = proofs.search, set(proofs.kernel.tree.walk())
    lines = []
    if search.resisted:
        own = [(wanted, part) for wanted, part in search.resisted if part in written and has_points(part)]
        wanted, part = min(own, key=lambda found: found[1].size, default=goal(proofs.kernel, proofs.kind))
        name = "positive semidefinite" if wanted == "psd" else "conditionally negative definite"
        lines.append(f"No proof was found that {show(part)} is {name}.")
    unmet = {condition: rule for rule, condition in reversed(search.unmet) if _remedy(condition, proofs.kernel)}
    for condition in sorted(unmet, key=lambda c: (has_points(c), c.size))[:_MAX_HINTS]:
        remedy = _remedy(condition, proofs.kernel)
        lines.append(f"The rule {unmet[condition]} needs {show(condition)}, which is not shown; {remedy} may help.")
    if not unmet:
        changes = ["a fixed dimension"] if proofs.kernel.dim == "n" else []
        changes += ["values for the parameters"] if proofs.kernel.parameters else []
        others = f"{', '.join(changes)} or " if changes else ""
        lines.append(f"{others}another domain may decide it.".capitalize())
    return lines


def _remedy(condition: Node, kernel: Kernel) -> str | None:
    """What the user could change to meet the condition. Nothing helps one on a constant or on a rule's own variable."""
    if has_points(condition):
        return "another domain"
    subscripts = frozenset[str]().union(*(member.args[1].names for member in members_in(condition)))
    open_names = condition.names if kernel.dim == "n" else condition.names - {"n"}
    return "an assumption" if open_names and open_names <= {*kernel.parameters, *subscripts, "n"} else None


def describe_witness(kernel: Kernel, witness: Record) -> list[str]:
    """The counterexample in words. The witness is checked on the way."""
    violation = check_witness(kernel, witness)
    values = [f"{name} = {_listed(value)}" for name, value in witness["params"].items()]
    lines = [f"In dimension {witness['n']}{', with ' * bool(values)}{', '.join(values)}, take"]
    points = witness["points"]
    for index, point in enumerate(points[:_SHOWN_POINTS]):
        weight = f" with weight c{index + 1} = {witness['weights'][index]}" if violation.form == "weights" else ""
        lines.append(f"  p{index + 1} = {_listed(point[0] if len(point) == 1 else point)}{weight}")
    if len(points) > _SHOWN_POINTS:
        lines.append(f"  and {len(points) - _SHOWN_POINTS} more points, which the witness lists.")
    return [*lines, _conclusion(violation, len(points))]


def _listed(value: str | Sequence[str]) -> str:
    if isinstance(value, str):
        return value
    return f"({', '.join(value[:_SHOWN_POINTS])}{', ...' * (len(value) > _SHOWN_POINTS)})"


def _conclusion(violation: Violation, points: int) -> str:
    if violation.form == "undefined":
        return f"Then k(p1, p2) is not a real number: {violation.why}."
    value, limits = violation.value, " (taking limits where the formula is singular)" if violation.took_limits else ""
    is_short = isinstance(value, fmpq) and value.height_bits() < 40
    equals = f"= {value}" if is_short else f"≈ {arb(value).str(4, radius=False, more=True)}"
    if violation.form == "asymmetric":
        return f"Then k(p1, p2) - k(p2, p1) {equals}{limits}, but a kernel is symmetric."
    return f"Then {'c1² k(p1, p1)' if points == 1 else 'Σ ci cj k(pi, pj)'} {equals} < 0{limits}."
