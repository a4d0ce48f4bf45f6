"""Random kernel formulas, valid and invalid, and rewritings that keep a formula's meaning or scale it."""

import re
from dataclasses import dataclass, replace

from hypothesis import strategies as st

from kernelproofs.algebra.display import as_text
from kernelproofs.checker.kernel.space import Space
from kernelproofs.formula.kernel import read_kernel
from kernelproofs.formula.printer import show
from kernelproofs.formula.tree import Apply, map_children
from kernelproofs.rejection import Rejected

CONSTANTS = st.sampled_from(["1", "2", "(1/2)", "3", "(3/2)", "1.01", "2.01", "0.99", "a"])
FEATURES = ["x", "x^2", "exp(x)", "abs(x)", "(x-1/2)", "sin(x)"]
OF_VECTORS = [
    "dot(x,z)",
    "norm(x-z)",
    "norm(x-z)^2",
    "norm1(x-z)",
    "sum(min(x[i],z[i]))",
    "prod(1+x[i]*z[i])",
    "(dot(x,x)+dot(z,z))",
    "exp(-norm(x-z)^2)",
    "sum(x[i]*z[i]/(x[i]+z[i]))",
    "acos(dot(x,z))",
]
OF_SCALARS = ["{u}*{v}", "abs({u}-{v})", "min({u},{v})", "max({u},{v})", "({u}+{v})", "cos({u}-{v})"]
FUNCTIONS = [
    "exp(-{c}*{k})",
    "exp(-({k})^{c})",
    "exp({k})",
    "({k})^{c}",
    "({c}+{k})^(-{d})",
    "(-{k})",
    "({c}-{k})",
    "({c}+{k})",
    "log({c}+{k})",
    "max(1-{k},0)^{c}",
    "(1+{c}*{k})*exp(-{d}*{k})",
    "exp(-{k})*cos({c}*{k})",
    "(1-exp(-{k}))/({k})",
    "({k})^{c}*besselk({d},{k})",
    *(f"{name}({{k}})" for name in ("sinh", "cosh", "tanh", "asin", "sinc", "sqrt", "abs", "gamma", "erf")),
]


@dataclass(frozen=True)
class Case:
    kernel: str
    dim: object
    domain: str
    assume: tuple


def _scalar_leaf(form, feature):
    return form.format(u=feature, v=re.sub(r"\bx\b", "z", feature))


def _grown(kernels):
    applied = st.builds(
        lambda f, k, c, d: f.format(k=k, c=c, d=d), st.sampled_from(FUNCTIONS), kernels, CONSTANTS, CONSTANTS
    )
    joined = st.builds("({}{}{})".format, kernels, st.sampled_from("++**-/"), kernels)
    return st.one_of(applied, applied, joined)


def _promising(dim):
    """Built as the theorems build kernels, but with constants on both sides of their conditions."""
    length = st.sampled_from(["abs(x-z)", "abs(x^2-z^2)"] if dim == 1 else ["norm(x-z)", "norm1(x-z)"])
    of_length = st.sampled_from(["exp(-{c}*{k})", "exp(-{k}^{c})", "({c}+{k})^(-{d})", "max(1-{k},0)^({c}+1)"])
    of_product = st.sampled_from(["exp({c}*{k})", "({c}+{k})^2", "sinh({k})", "(1+{k})^{c}"])
    product = st.just("(x*z)" if dim == 1 else "dot(x,z)")
    applied = st.one_of(
        st.builds(lambda f, k, c, d: f.format(k=k, c=c, d=d), functions, kernels, CONSTANTS, CONSTANTS)
        for functions, kernels in ((of_length, length), (of_product, product))
    )
    return st.one_of(applied, st.builds("({}{}{})".format, applied, st.sampled_from("+*"), applied))


@st.composite
def cases(draw):
    dim = draw(st.sampled_from([1, 1, 2, 3, "n"]))
    domains = ["real", "real", "positive", "nonnegative", "unit", "ball", *["sphere", "simplex", "binary"] * (dim != 1)]
    scalar = st.builds(_scalar_leaf, st.sampled_from(OF_SCALARS), st.sampled_from(FEATURES))
    leaves = scalar if dim == 1 else st.sampled_from(OF_VECTORS)
    arbitrary = st.one_of(_grown(leaves), _grown(st.one_of(leaves, _grown(leaves))))
    kernel = draw(_promising(dim) if draw(st.booleans()) else arbitrary)
    assume = draw(st.sampled_from([("a > 0",), ("0 < a <= 1",), ("a >= 2",), ("a >= 0",), ("a integer", "a >= 1"), ()]))
    return Case(kernel, dim, draw(st.sampled_from(domains)), assume)


def _reversed(node):
    node = map_children(node, _reversed)
    return replace(node, args=node.args[::-1]) if isinstance(node, Apply) and node.op in ("+", "*", "min") else node


def reordered(case):
    return replace(case, kernel=show(_reversed(read_kernel(case.kernel, case.dim).tree)))


def expanded(case):
    """Unchanged unless the formula is shown to be defined, as multiplying out could enlarge its domain."""
    kernel = read_kernel(case.kernel, case.dim, case.domain, case.assume)
    try:
        return replace(case, kernel=as_text(Space.of(kernel).translator().scalar(kernel.tree)))
    except Rejected:
        return case


def renamed(case):
    def rename(text):
        return re.sub(r"\b[axz]\b", lambda name: {"a": "theta", "x": "z", "z": "x"}[name[0]], text)

    return replace(case, kernel=rename(case.kernel), assume=tuple(map(rename, case.assume)))


def rescaled(case):
    return replace(case, kernel=f"7*({case.kernel})/3")


REWRITINGS = (reordered, expanded, renamed, rescaled)
