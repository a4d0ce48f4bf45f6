"""Builds theorems forwards: random laws on random earlier theorems and random data. No search is involved."""

import random
from dataclasses import dataclass, replace

from kernelproofs import budget
from kernelproofs.algebra.display import as_tree
from kernelproofs.checker.kernel.inference import derive
from kernelproofs.checker.kernel.rules import LAWS
from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.tree import Apply, map_children
from kernelproofs.rejection import ATTEMPT_FAILURES

CONSTANTS = [
    "-1",
    "-1/2",
    "0",
    "1/3",
    "1/2",
    "1/2",
    "1",
    "1",
    "3/2",
    "2",
    "2",
    "5/2",
    "3",
    "4",
    "7",
    "a",
    "a",
    "a^2",
    "1-a",
]
COUNTS = ["0", "1", "1", "2", "2", "3", "4", "8", "a"]
FEATURES = [
    "u",
    "u",
    "u^2",
    "exp(u)",
    "abs(u)",
    "u-1/2",
    "sin(u)",
    "sqrt(u)",
    "1/u",
    "1/(1+u^2)",
    "a*u",
    "u/2",
    "1",
    "1+u",
]
PROFILES = [
    "t",
    "1-t",
    "2-t",
    "exp(-t)",
    "exp(t)",
    "1/(1+t)",
    "1-t^2",
    "1-sqrt(t)",
    "(1+t)*exp(-t)",
    "(1-t)*exp(-t)",
    "1",
]
RANGES = [("1", "n"), ("1", "n"), ("2", "n"), ("1", "n-1")]
OF_VECTORS = ("inner-product", "distance")
OF_PROFILES = ("polya", "bochner", "gneiting")
STARTERS = ("inner-product", "distance", "additive", "minimum")
MAX_SIZE = 70


@dataclass(frozen=True)
class World:
    """`values` are allowed values of the parameter a, with the ends of its range."""

    dim: object
    domain: str
    assume: tuple
    values: tuple

    @property
    def kernel(self):
        return read_kernel("a*dot(x, z)", self.dim, self.domain, self.assume)


PARAMETERS = [
    (("a >= 0",), (0, 0.5, 3.5)),
    (("0 < a <= 1",), (0.25, 1)),
    (("a integer", "a >= 1"), (1, 2, 5)),
    (("-1 <= a <= 2",), (-1, 0, 2)),
]
PLACES = [(1, "real"), (2, "real"), ("n", "real"), (1, "unit"), (3, "sphere"), ("n", "ball"), (1, "positive")]
PLACES += [("n", "nonnegative"), (4, "real"), ("n", "simplex"), (3, "binary"), (1, "nonnegative"), ("n", "sphere")]


def world(seed):
    return World(*PLACES[seed % len(PLACES)], *PARAMETERS[seed % len(PARAMETERS)])


class Grower:
    """The theorems of one space so far."""

    def __init__(self, space, draw):
        self.space, self.draw, self.theorems, self.inner = space, draw, [], {}

    def grow(self, attempts):
        """Yields each new theorem. Some attempts make premises in another space, which are not yielded."""
        for attempt in range(attempts):
            name = self.draw.choice(STARTERS if attempt < 8 or attempt % 10 == 0 else sorted(LAWS))
            if (theorem := self._attempt(LAWS[name])) and theorem.tree.size <= MAX_SIZE:
                if theorem.tree not in [known.tree for known in self.theorems]:
                    self.theorems.append(theorem)
                    yield theorem

    def _attempt(self, law):
        if law.where and (self.space.indices or self.space.excluded):
            return None
        for count in self.draw.sample([0, 1, 1, 1, 2, 3], 6):
            with budget.within(steps=4_000):
                try:
                    data = self._data(law.rule.name)
                    pools = [self._pool(law, data, position) for position in range(count)]
                    if all(pools) and (count or not law.where) and (count or law.rule.name not in TAKE_PREMISES):
                        # Early theorems are the simple ones, which most laws need.
                        premises = [pool[int(len(pool) * self.draw.random() ** 2)] for pool in pools]
                        return self._restated(law, premises, data)
                except ATTEMPT_FAILURES:
                    continue
        return None

    def _restated(self, law, premises, data):
        """Sometimes as its normal form, or with a change that may be false."""
        theorem, chance = derive(law, self.space, premises, data), self.draw.random()
        if chance > 0.3:
            return theorem
        claim = as_tree(self.space.translator().scalar(theorem.tree)) if chance > 0.15 else without_abs(theorem.tree)
        return derive(law, self.space, premises, data, claim)

    def _pool(self, law, data, position):
        if law.where is None or law.rule.name == "combination" or (law.rule.name == "gneiting" and position < 2):
            return self.theorems
        space = law.where(self.space, data, position)
        key = space.dim, space.indices, space.excluded
        if key not in self.inner:
            self.inner[key] = Grower(space, self.draw)
            if law.rule.name == "gneiting":
                square = derive(LAWS["distance"], space, [], {"f": space.x})
                self.inner[key].theorems.append(derive(LAWS["schoenberg"], space, [square], {}))
        if law.rule.name != "gneiting" and len(self.inner[key].theorems) < 6:
            list(self.inner[key].grow(12))
        return self.inner[key].theorems

    def _data(self, name):
        choice, read = self.draw.choice, self.space.setting.read
        own = "x" if self.space.dim == 1 else "x[i]" if self.space.indices or name == "centring" else "x[1]"

        def feature():
            return read(choice(FEATURES).replace("u", own))

        data = {key: read(choice(CONSTANTS)) for key in ("a", "b", "c", "nu")}
        data |= {key: read(choice(COUNTS)) for key in ("d", "j", "l", "p")}
        data |= {"m": read(choice(COUNTS + CONSTANTS[8:])), "f": feature()}
        if name in OF_VECTORS and not self.space.indices and self.draw.random() < 0.6:
            data["f"] = read(choice(["x", "x", "x/2", "a*x"]))
        if name in OF_PROFILES:
            data["f"] = read(choice(PROFILES) if name != "gneiting" else "exp(-t)")
        if name == "gauss-markov":
            data |= {"p": read(choice(PROFILES)), "q": read(choice(PROFILES))}
        if name == "combination":
            points = [self.space.x, read(choice(["0*x", "x/2", "-x", "2*x"]))]
            weights = choice([[feature(), feature()], [read("1"), read("-1")]])
            data |= {"points": points, "weights": weights, "domain": self.space.domain}
        if name == "vanishing-limit":
            data |= {"point": self.space.x, "b": feature()}
        if name.endswith("-series") and self.draw.random() < 0.2:
            data["terms"] = read(choice(COUNTS[:5]))
        return data | dict(zip(("index", "first", "last"), map(read, ("i", *choice(RANGES))), strict=True))


# These look at their first premise before they count them.
TAKE_PREMISES = {"rearrangement", "sum", "scale", "askey", "wu", "circular", "b-spline", "bohman"}
TAKE_PREMISES |= {f"wendland-{order}" for order in (2, 4, 6)}


def without_abs(node):
    node = map_children(node, without_abs)
    return node.args[0] if isinstance(node, Apply) and node.op == "abs" else node


def theorems(seed, attempts):
    """Each with the question that it answers, as a kernel."""
    own = world(seed)
    for theorem in Grower(Space.of(own.kernel), random.Random(seed)).grow(attempts):
        yield theorem, replace(own.kernel, tree=theorem.tree), own
