"""The thin set of parameter values that a verdict leaves out, such as a length scale of 0.

It is where certain formulas in the parameters, its "divisors", are 0. There the kernel is defined for no pair
of points. For a family, the divisor is a product: prod(l[i]) is 0 if some l[i] is.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from kernelproofs.algebra import conditions
from kernelproofs.algebra.translate import Translator
from kernelproofs.checker.identity import goals
from kernelproofs.checker.kernel.inference import follows
from kernelproofs.checker.kernel.neighbourhood import isolated_places
from kernelproofs.formula import families
from kernelproofs.formula.instance import Instance
from kernelproofs.formula.kernel import Kernel
from kernelproofs.formula.kernel_trees import formula, has_points
from kernelproofs.formula.limits import constant
from kernelproofs.formula.printer import show
from kernelproofs.formula.properties import is_continuous_on_open_domain, pole
from kernelproofs.formula.setting import Setting
from kernelproofs.formula.shapes import build
from kernelproofs.formula.tree import (
    BINDERS,
    ONE,
    SCALAR,
    ZERO,
    Apply,
    Name,
    Node,
    apply,
    map_children,
    number,
    substitute,
)
from kernelproofs.rejection import ATTEMPT_FAILURES, require

_CONTINUOUS = ("+", "neg", "*", "/", "pi", "min", "max")


def left_out(kernel: Kernel) -> list[Node]:
    """The divisors that the assumptions let vanish, but only on a thin set."""
    found: list[Node] = []
    with suppress(*ATTEMPT_FAILURES):
        for divisor in divisors(kernel):
            setting = without_zeros(kernel, found).setting
            if not _is_settled(divisor, goals.scope(setting)) and _is_thin(divisor, setting):
                found.append(divisor)
    return found


def read_excluded(kernel: Kernel, texts: object) -> list[Node]:
    """The divisors that a record lists, once each is shown to be one and to vanish only on a thin set."""
    require(isinstance(texts, list), "excluded is a list of formulas")
    assert isinstance(texts, list)
    known = {kernel.setting.read(show(divisor)): divisor for divisor in divisors(kernel)} if texts else {}
    found: list[Node] = []
    for text in texts:
        require(kernel.setting.read(text) in known, f"the kernel may have a value where {text} = 0")
        divisor = known[kernel.setting.read(text)]
        require(_is_thin(divisor, without_zeros(kernel, found).setting), f"{text} may vanish on more than a thin set")
        found.append(divisor)
    return found


def without_zeros(kernel: Kernel, excluded: Iterable[Node]) -> Kernel:
    return replace(kernel, setting=kernel.setting.assuming(*(apply("!=", divisor, ZERO) for divisor in excluded)))


def divisors(kernel: Kernel) -> list[Node]:
    """Formulas in the parameters such that, where one is 0, the kernel is defined for no pair of points."""
    parameters = frozenset(kernel.parameters)

    def shows(text: str, **parts: Node) -> bool:
        condition = formula(text, **parts)
        # The assumptions say nothing of an index that has a parameter's name.
        bound = {part.args[1] for part in kernel.tree.walk() if isinstance(part, Apply) and part.op in BINDERS}
        return condition.free.isdisjoint(bound) and follows(condition, goals.scope(kernel.setting))

    def has_sign(exponent: Node, relation: str) -> bool:
        return exponent.names <= {*parameters, "n"} and shows(f"e {relation} 0", e=exponent)

    def factors(value: Node) -> Iterator[Node]:
        """Where one of these is 0, the value is 0 or undefined."""
        match value:
            case _ if value.names.isdisjoint(parameters):
                return
            case Apply("*", parts):
                for part in (part for part in parts if part.shape == SCALAR):
                    yield from factors(part)
            case Apply("neg" | "/" | "sqrt" | "abs", (inner, *_)):
                yield from factors(inner)
            case Apply("^", (base, exponent)) if constant(exponent) or has_sign(exponent, "!="):
                yield from factors(base)
            case Apply("prod", (body, *_)):
                yield from repeated(factors(body), value)
            case _ if value.shape == SCALAR:
                yield value

    def repeated(found: Iterator[Node], binder: Apply) -> Iterator[Node]:
        """A term counts only if the range has an index."""
        _, index, first, last = binder.args
        for part in (part for part in found if not has_points(part)):
            if index not in part.free and (last.uses("oo") or shows("b >= a", a=first, b=last)):
                yield part
            elif not last.uses("oo"):
                yield apply("prod", part, index, first, last)

    def inside(node: Node) -> Iterator[Node]:
        match node:
            case Apply("sum" | "prod", (body, _, first, last)):
                if not first.uses("oo") and last != apply("neg", apply("oo")):
                    yield from repeated(inside(body), node)
            case Apply(op, args) if op != "integral" and not node.names.isdisjoint(parameters):
                for arg in args:
                    yield from inside(arg)
                match node:
                    case Apply("^", (base, exponent)) if not base.names.isdisjoint(parameters):
                        value = constant(exponent)
                        if has_sign(exponent, "<") if value is None else value < 0:
                            yield from factors(base)
                    case _ if (divisor := _pole(node)) is not None:
                        yield from factors(divisor)

    return list(dict.fromkeys(part for part in inside(kernel.tree) if part.names & parameters and not has_points(part)))


def _pole(node: Node) -> Node | None:
    """What must not be 0 for this operation to have a value."""
    match node:
        case Apply("/" | "normal", (*_, value)):
            return value
        case Apply("inv", (matrix,)):
            return matrix if isinstance(matrix, Apply) and matrix.op == "*" else build("det", matrix)
    return pole(node) if isinstance(node, Apply) else None


def _is_settled(divisor: Node, scope: Translator) -> bool:
    """Whether the assumptions already say that it is never 0, or always."""
    if any(follows(apply(relation, divisor, ZERO), scope) for relation in ("!=", "==")):
        return True
    match divisor:
        case Apply("prod", (term, Name(index), *_)):
            anywhere = scope.within(scope.facts.without(index))
            return follows(apply("!=", term, ZERO), anywhere)
    return False


def _is_thin(divisor: Node, setting: Setting) -> bool:
    """A finite product vanishes on a thin set if each term does. A member of a family counts as one more scalar."""
    while isinstance(divisor, Apply) and divisor.op == "prod":
        term, index, *_ = divisor.args
        if any(index in condition.free for condition in setting.conditions):
            return False
        divisor, setting = term, setting.assuming(apply("integer", index))
    given = _at_each_member(divisor, setting.conditions)
    return given is not None and goals.is_thin(
        _as_scalars(divisor), replace(setting, conditions=tuple(map(_as_scalars, given)))
    )


def _at_each_member(divisor: Node, given: Iterable[Node]) -> list[Node] | None:
    """The conditions, with those on every member taken at the members in use. None if members may be tied together."""
    general: list[tuple[Node, Name]] = []
    plain: list[Node] = []
    for condition in given:
        match condition:
            case Apply("forall", (Apply() as part, Name() as index, *ends)):
                subscripts = {member.args[1] for member in families.members_in(part)}
                if ends or subscripts != {index} or not families.is_uniform(part, index):
                    return None
                general.append((part, index))
                if part.op not in ("<", ">", "!="):
                    # The other members may pin a scalar that all share. This always holds, and keeps it from moving.
                    heads = {member.args[0] for member in families.members_in(part)}
                    signs = (apply("sign", Name(name)) for name in sorted(condition.names) if Name(name) not in heads)
                    plain += [apply("==", sign, sign) for sign in signs]
            case Apply("!=", (Apply("prod") as product, right)) if right == ZERO and _is_continuous(product):
                continue  # an open condition, which makes no set thick
            case _:
                plain.append(condition)
    indices = {member.args[1] for node in (divisor, *plain) for member in families.members_in(node)}
    if any(constant(index) is None for index in indices):
        if len(indices) > 1 or any(map(families.members_in, plain)):
            return None
    return [*plain, *(substitute(part, {own.name: index}) for part, own in general for index in indices or {ONE})]


def _is_continuous(node: Node) -> bool:
    """And on an open set, as far as its form shows."""
    match node:
        case Apply("^", (base, exponent)):
            return (count := constant(exponent)) is not None and count.denominator == 1 and _is_continuous(base)
        case Apply("member" | "sum" | "prod", (inner, *indices)):
            return not any(index.uses("oo") for index in indices) and _is_continuous(inner)
        case Apply(op, args):
            return (op in _CONTINUOUS or is_continuous_on_open_domain(op)) and all(map(_is_continuous, args))
    return True


def _as_scalars(node: Node) -> Node:
    match node:
        case Apply("member", (Name(family), index)):
            value = constant(index)
            return Name(f"{family}[{'i' if value is None else value}]")
    return map_children(node, _as_scalars)


def is_pinned(instance: Instance) -> bool:
    """Whether equations among the assumptions make a divisor 0 at all the values near these, as a == b does a - b."""
    kernel, isolated = instance.kernel, isolated_places(instance)
    near = [formula("n == k", k=instance.n)]
    for name, value in instance.params.items():
        if not isinstance(value, tuple) and (name, 0) in isolated:
            near.append(apply("==", Name(name), number(value)))
        elif not isinstance(value, tuple) and value:
            near.append(apply(">" if value > 0 else "<", Name(name), ZERO))
    scope = conditions.scope(kernel.dim, {}, [*kernel.setting.conditions, *near])
    return any(follows(apply("==", divisor, ZERO), scope) for divisor in divisors(kernel))
