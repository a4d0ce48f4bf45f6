"""The second opinion on proofs and counterexamples of identities.

All limits here count steps, so the outcome is the same on every machine.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from kernelproofs import budget
from kernelproofs.checker.identity import points
from kernelproofs.checker.records import Record
from kernelproofs.errors import FormulaError
from kernelproofs.formula import balls
from kernelproofs.formula.printer import show
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.tree import SCALAR, Apply, Node, apply, is_statement
from kernelproofs.opinion.calculus import CALCULUS, CalculusEvaluator
from kernelproofs.opinion.consequences import Consequence, Group, groups
from kernelproofs.opinion.disagreement import Disagreement
from kernelproofs.opinion.instances import Instances
from kernelproofs.opinion.sampling import Draw, interpretations, labelled

if TYPE_CHECKING:
    from kernelproofs.checker.identity.goals import Checked
    from kernelproofs.checker.identity.witnesses import CheckedPoint

_BITS = 192
_LEAST_TURNS, _TURNS_IF_SHOWN = 16, 3
# Past the least number of turns, a group goes on only while it has been cheap.
_CHEAP_STEPS, _STEPS_OF_A_TURN, _STEPS_OF_A_GROUP, _STEPS_OF_A_PROOF = 500, 30_000, 100_000, 200_000
_WIDTH, _POINT_WIDTH = 300, 960
_FALSE = "is false"


def confirm_proof(checked: Sequence[Checked]) -> None:
    """Raises `Disagreement` if the claim or a step certainly fails at an instance. The claim's step comes first."""
    _confirm(groups(checked), checked[0].goal.size)


def confirm_equation(equation: Node, setting: Setting) -> None:
    """The same, at fewer instances, for an equation that is only shown beside a proof."""
    _confirm([Group(setting, [Consequence(equation, equation)], most_turns=_TURNS_IF_SHOWN)], equation.size)


def _confirm(expected: Sequence[Group], size: int) -> None:
    room = 10 * size  # so that even a vast claim is evaluated a few times
    with balls.precision(_BITS), budget.within(steps=_STEPS_OF_A_PROOF + room):
        for group in expected:
            interpreted = list(_interpretations(group))
            for functions in interpreted:
                # A formula for a declared function may not fit its arguments.
                with suppress(FormulaError), budget.within(steps=_STEPS_OF_A_GROUP + room):
                    _confirm_group(group, functions, len(interpreted), _STEPS_OF_A_TURN + room)


def _interpretations(group: Group) -> Iterator[dict[str, str]]:
    """Formulas for the declared functions. The example's come first, and the last ones take both signs."""
    nodes = [*group.setting.conditions, *group.nodes()]
    usual = list(interpretations(nodes))
    yield usual[0] | (group.example or {}).get("functions", {})
    yield from usual[1:]
    signed = {}
    for call in (part for node in nodes for part in node.walk() if isinstance(part, Apply) and part.op == "call"):
        vectors = [k for k, arg in enumerate(call.args) if arg.shape == (group.setting.dim, 1) != SCALAR]
        odd = "".join(f" + {k}*sum(j*u{k}[j], j, 1, n)" for k in vectors)
        body = usual[-1][name := show(call.args[0])]
        signed[name] = f"11 - ({body}) + 1/(1 + ({body})^2){odd}"
    if signed:
        yield signed


def _confirm_group(group: Group, functions: dict[str, str], shares: int, steps: int) -> None:
    nodes, setting = points.written_out(group.nodes(), group.setting, functions)
    written = dict(zip(group.nodes(), nodes, strict=True))
    example = group.example
    if example and not example.get("functions", {}).items() <= functions.items():
        example = None
    space = Instances(setting, nodes, functions, example)
    if example:
        with budget.within(steps=steps), suppress(ArithmeticError):
            _confirm_example(space)
    turns = _LEAST_TURNS * group.effort if space.variables else len(space.sizes)
    overruns = Counter[Node]()
    with budget.within(steps=_STEPS_OF_A_PROOF) as spent:
        for turn in range(group.most_turns or turns):
            if turn >= _LEAST_TURNS // shares and _STEPS_OF_A_PROOF - spent.steps > _CHEAP_STEPS * group.effort:
                break
            instance = None
            with budget.within(steps=steps):
                instance = space.draw(turn)
            if instance is not None:
                _confirm_instance(group, written, instance, steps, overruns)
    for denominator in group.thin:
        with budget.within(steps=steps):
            _confirm_thin(denominator, Instances(setting, [denominator], functions))


def _confirm_example(space: Instances) -> None:
    """The checker has evaluated the other conditions without the algebra."""
    hard = [condition for condition in space.conditions if condition.core.uses(*CALCULUS)]
    for condition in hard:
        instance = space.at_example()
        for evaluator in instance.each_index(condition):
            if failure := _outcome(condition.core, evaluator).failure:
                raise Disagreement(f"the assumption {_short(condition.core)} {failure}", _place(instance.record()))


def _confirm_instance(
    group: Group, written: dict[Node, Node], instance: Draw, steps: int, overruns: Counter[Node]
) -> None:
    """A statement that has run out of steps twice is given up, which leaves the steps to the others."""
    if group.is_empty:
        conditions = " and ".join(map(_short, group.setting.conditions))
        raise Disagreement(f"a case that the proof rules out, {conditions}, occurs", _place(instance.record()))
    evaluator = instance.evaluator(instance.space.roles)
    for consequence in group.consequences:
        if overruns and overruns[consequence.statement] >= 2:
            continue
        outcome = _outcome(written[consequence.statement], evaluator, steps)
        if outcome.is_overrun:
            overruns[consequence.statement] += 1
        if outcome.failure and not _is_excused(consequence, outcome.failure, written, evaluator):
            raise Disagreement(f"{_short(consequence.statement)} {outcome.failure}", _place(instance.record()))


class _Outcome(NamedTuple):
    """`failure` says how a statement certainly fails, if it does."""

    failure: str | None = None
    is_overrun: bool = False


def _outcome(statement: Node, evaluator: CalculusEvaluator, steps: int = _STEPS_OF_A_TURN) -> _Outcome:
    """An estimated error counts only if a finer estimate confirms it."""
    outcome = _attempt(statement, evaluator, steps)
    if outcome.failure and statement.uses(*CALCULUS):
        return _attempt(statement, replace(evaluator, bits=2 * evaluator.bits), 4 * steps)
    return outcome


def _attempt(statement: Node, evaluator: CalculusEvaluator, steps: int) -> _Outcome:
    with budget.within(steps=steps):
        try:
            return _Outcome(None if evaluator.holds(statement) else _FALSE)
        except points.MissingMember:
            return _Outcome()
        except balls.Undefined as undefined:
            return _Outcome(f"is undefined ({undefined})")
        except (ArithmeticError, RecursionError):
            return _Outcome()
    return _Outcome(is_overrun=True)


def _is_excused(consequence: Consequence, failure: str, written: dict[Node, Node], at: CalculusEvaluator) -> bool:
    if failure == _FALSE and consequence.is_claim:
        return False
    if failure != _FALSE and consequence.defined is not consequence.statement:
        if consequence.defined is None or not _outcome(written[consequence.defined], at).failure:
            return True
    try:
        return any(balls.sign(at(written[denominator])) == 0 for denominator in consequence.excluded)
    except ArithmeticError:
        return True


def _confirm_thin(denominator: Node, space: Instances) -> None:
    """A thin set holds no point that was drawn at random."""
    for turn in range(_LEAST_TURNS // 2):
        if (instance := space.generic(turn)) is not None:
            with suppress(ArithmeticError):
                if instance.evaluator(space.roles)(denominator) == 0:
                    what = f"the set where {_short(denominator)} = 0 is not thin, since it holds the random point"
                    raise Disagreement(what, _place(instance.record()))


def confirm_counterexample(checked: CheckedPoint) -> None:
    """Raises `Disagreement` if a statement's closed form differs from its numerical value at the point."""
    witness, point, statements, closed_forms = checked
    symmetric = frozenset(name for name, kind in point.setting.kinds.items() if kind in ("spd", "symmetric"))
    evaluator = CalculusEvaluator(point.n, point.evaluator.values, symmetric)
    with balls.precision(_BITS), budget.within(steps=_STEPS_OF_A_PROOF):
        for statement, closed in zip(statements, closed_forms, strict=True):
            for equation, at in _sides(statement, closed, evaluator, sorted(point.indices)):
                # Where a hypothesis fails, neither form of a side need be defined.
                if _outcome(apply("==", equation.args[1], equation.args[1]), at).failure:
                    continue
                if failure := _outcome(equation, at).failure:
                    raise Disagreement(f"{_short(equation)} {failure}", _place(witness))


def _sides(
    statement: Node, closed: Node, evaluator: CalculusEvaluator, members: Sequence[int]
) -> Iterator[tuple[Apply, CalculusEvaluator]]:
    """For each side that needs calculus, the equation with its closed form."""
    match statement:
        case _ if statement == closed:
            return
        case Apply("forall", (part, *_)):
            for each in evaluator.each_index(statement, members):
                yield from _sides(part, closed.children[0], each, members)
        case Apply() if is_statement(statement):
            for pair in zip(statement.children, closed.children, strict=True):
                yield from _sides(*pair, evaluator, members)
        case _:
            yield apply("==", statement, closed), evaluator


def _short(node: Node) -> str:
    text = show(node)
    return text if len(text) <= _WIDTH else f"{text[:_WIDTH]}..."


def _place(point: Record) -> str:
    text = ", ".join(f"{label} = {value}" for label, value in labelled(point).items()) or "every point"
    return text if len(text) <= _POINT_WIDTH else f"{text[:_POINT_WIDTH]}..."
