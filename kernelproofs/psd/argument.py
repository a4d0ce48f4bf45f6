"""A question, a proof and a failed search, in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from flint import arb, fmpq

from kernelproofs.checker.kernel.exclusions import left_out
from kernelproofs.checker.kernel.inference import Theorem
from kernelproofs.checker.kernel.record import goal
from kernelproofs.checker.kernel.witness import Violation
from kernelproofs.checker.records import Record
from kernelproofs.explanation.blocks import Abridged, Block, Deduction, Qualification, points_grid
from kernelproofs.explanation.sentences import Numeral, Part, Sentence, Written, bracketed, compared, joined, say
from kernelproofs.formula.domains import DOMAINS
from kernelproofs.formula.families import members_in
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.kernel_trees import has_points
from kernelproofs.formula.parser import parse
from kernelproofs.formula.tree import Apply, Node, apply
from kernelproofs.psd.proofs.search import ProofSearch

PROPERTIES = {
    "psd": "positive semidefinite",
    "strict": "strictly positive definite",
    "conditional": "conditionally positive semidefinite",
}
_NAMES = {"psd": "PSD", "cnd": "CND", "arc": "a squared great-circle distance"}
_MAX_HINTS = 3
_SHOWN_POINTS = 12


def reading(kernel: Kernel, kind: str, excluded: Sequence[Node] | None = None) -> tuple[str, ...]:
    """The question in words. `excluded` saves working out again what it leaves out."""
    excluded = left_out(kernel) if excluded is None else excluded
    head = say("{} is {}{}", compared("k(x, z)", "=", kernel.tree), PROPERTIES[kind], proviso(excluded))
    dimension = "every dimension" if kernel.dim == "n" else f"dimension {kernel.dim}"
    where = f"on {DOMAINS[kernel.domain].description} in {dimension}"
    assumed = joined(", ", kernel.setting.conditions)
    lines = [head, say("{}, assuming {}", where, assumed) if assumed else where]
    if zeros := joined(" or ", (_against_zero(divisor, "=", "some") for divisor in excluded)):
        why = "as the formula has no value there for any pair of points"
        lines.append(say("except on the thin set where {}, {}", zeros, why))
    return tuple(lines)


def proviso(excluded: Sequence[Node], opening: str = " for ") -> str:
    """Such as " for sigma != 0", or nothing."""
    return Sentence(opening, joined(" and ", (_against_zero(d, "!=", "every") for d in excluded))) if excluded else ""


def _against_zero(divisor: Node, relation: str, quantifier: str) -> Part:
    match divisor:
        case Apply("prod", (term, *indices)):
            return say("{} ({} {} from {} to {})", _against_zero(term, relation, quantifier), quantifier, *indices)
    return compared(divisor, relation, "0")


def argument(theorem: Theorem, kernel: Kernel, kind: str) -> tuple[Block, ...]:
    """Numbered steps, each once."""
    numbers: dict[Deduction, int] = {}
    properties = set()

    def told(step: Theorem) -> int:
        premises = tuple(map(told, step.premises))
        name = "strictly PD" if kind == "strict" and step.says.strict else _NAMES[step.says.property]
        properties.add(name)
        says = joined(" ", [step.tree, "is", name, *_place(step, theorem)])
        return numbers.setdefault(Deduction(says, step.law.rule, premises=premises), len(numbers) + 1)

    told(theorem)
    blocks: list[Block] = [replace(step, number=number) for step, number in numbers.items()]
    if "CND" in properties:
        form, total = compared(_quadratic_form("g"), "<=", "0"), compared(_summed("ci", "c[i]"), "=", "0")
        blocks.append(say("CND is conditionally negative definite: {} whenever {}.", form, total))
    if theorem.generic:
        blocks.append(Qualification("Unless ", joined(" and ", theorem.generic), ", the kernel's value is its limit."))
    if theorem.space.domain != kernel.domain:
        wide, narrow = (DOMAINS[name].description for name in (theorem.space.domain, kernel.domain))
        blocks.append(f"This holds on {wide}, and so on {narrow}.")
    return tuple(blocks)


def _place(step: Theorem, root: Theorem) -> Iterator[str]:
    space = step.space
    yield from (say("for each {}", Written(name)) for name, _, _ in space.indices)
    if space.domain != root.space.domain:
        yield f"on {DOMAINS[space.domain].description}"
    if space.dim != root.space.dim:
        yield "in every dimension"
    if space.excluded:
        yield say("where {}", joined(" and ", space.excluded))


def _summed(text: str, term: str) -> Written:
    return Written(f"Σ {text}", apply("Σ", parse(term)))


def _quadratic_form(kernel: str) -> Written:
    return _summed(f"ci cj {kernel}(pi, pj)", f"c[i]*c[j]*{kernel}(p[i], p[j])")


def obstacles(proofs: ProofSearch) -> list[str]:
    """The smallest part that resisted, and the side conditions that a theorem was missing."""
    if proofs.is_only_psd:
        doubt = "but no proof was found that it is strictly so, and it may not be"
        return [say("The kernel is positive semidefinite{}, {}.", proviso(proofs.excluded), doubt)]
    search, written = proofs.search, set(proofs.kernel.tree.walk())
    lines: list[str] = []
    if search.resisted:
        own = [(wanted, part) for wanted, part in search.resisted if part in written and has_points(part)]
        wanted, part = min(own, key=lambda found: found[1].size, default=goal(proofs.kernel, proofs.kind))
        name = "positive semidefinite" if wanted == "psd" else "conditionally negative definite"
        lines.append(say("No proof was found that {} is {}.", part, name))
    unmet = {condition: rule for rule, condition in reversed(search.unmet) if _remedy(condition, proofs.kernel)}
    for condition in sorted(unmet, key=lambda c: (has_points(c), c.size))[:_MAX_HINTS]:
        rule, remedy = unmet[condition], _remedy(condition, proofs.kernel)
        lines.append(say("The rule {} needs {}, which is not shown; {} may help.", rule, condition, remedy))
    if not unmet:
        changes = ["a fixed dimension"] if proofs.kernel.dim == "n" else []
        changes += ["values for the parameters"] if proofs.kernel.parameters else []
        others = f"{', '.join(changes)} or " if changes else ""
        lines.append(f"{others}another domain may decide it.".capitalize())
    return lines


def _remedy(condition: Node, kernel: Kernel) -> str:
    """What the user could change to meet the condition. Nothing helps one on a constant or on a rule's own variable."""
    if has_points(condition):
        return "another domain"
    subscripts = frozenset[str]().union(*(member.args[1].names for member in members_in(condition)))
    open_names = condition.names if kernel.dim == "n" else condition.names - {"n"}
    return "an assumption" if open_names and open_names <= {*kernel.parameters, *subscripts, "n"} else ""


def describe_witness(witness: Record, violation: Violation) -> tuple[str, Abridged, str]:
    """The setting of a counterexample, its points, and what goes wrong there."""
    points = witness["points"]
    values = joined(", ", (compared(name, "=", _listed(value)) for name, value in witness["params"].items()))
    opening = say("In dimension {}{}{}, take", str(witness["n"]), ", with " if values else "", values)
    lines = []
    for index, point in enumerate(points[:_SHOWN_POINTS]):
        weight = f" with weight c{index + 1} = {witness['weights'][index]}" if violation.form == "weights" else ""
        lines.append(f"  p{index + 1} = {_listed(point[0] if len(point) == 1 else point).text}{weight}")
    if len(points) > _SHOWN_POINTS:
        lines.append(f"  and {len(points) - _SHOWN_POINTS} more points, which the witness lists.")
    columns = {"Weight": dict(enumerate(witness["weights"]))} if violation.form == "weights" else {}
    return opening, Abridged(lines, [points_grid(points, columns)]), _conclusion(violation, len(points))


def _listed(value: str | Sequence[str]) -> Written:
    return Written(value) if isinstance(value, str) else bracketed(value)


def _conclusion(violation: Violation, points: int) -> str:
    if violation.form == "undefined":
        return say("Then $k(p1, p2)$ is not a real number: {}.", violation.why)
    value, limits = violation.value, " (taking limits where the formula is singular)" if violation.took_limits else ""
    is_short = isinstance(value, fmpq) and value.height_bits() < 40
    equals = ("=", Written(str(value))) if is_short else ("≈", Numeral(arb(value).str(4, radius=False, more=True)))
    if violation.form == "asymmetric":
        return say("Then {}{}, but a kernel is symmetric.", compared("k(p1, p2) - k(p2, p1)", *equals), limits)
    form = Written("c1² k(p1, p1)") if points == 1 else _quadratic_form("k")
    return say("Then {}{}.", compared(form, *equals, "<", "0"), limits)
