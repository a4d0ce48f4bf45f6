"""The functions of the language. Each real function is one row, which the rest of the library reads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

EVERYWHERE = "t == t"


class Range(NamedTuple):
    """Bounds on a function's values. An open range holds neither end."""

    low: str | None = None
    high: str | None = None
    is_open: bool = False


_UNBOUNDED = Range()


@dataclass(frozen=True)
class Function:
    """What is known of a real function. A field that is left out claims nothing.

    Texts are formulas in the arguments, with constant exponents. A property is one of t, with any other argument fixed.
    """

    name: str
    # Which of arb, numpy, scipy, math, sympy and the solver's vectormath, special and ballmath have the function.
    # `scipy=jv` gives its name there, where that differs.
    libraries: str = ""
    arguments: tuple[str, ...] = ("t",)
    definition: str | None = None  # has the same values and the same domain; serves where a library lacks the function
    domain: tuple[str, ...] = ()  # it has a value exactly where one of these holds; a proof tries the first that fits
    pole: str | None = None  # it has no value where this is 0
    continuous: tuple[str, ...] = ()  # in these arguments together, wherever it has a value
    analytic: str | None = None  # where this holds
    is_meromorphic: bool = False  # on the whole complex plane
    parity: int | None = None  # f(-t) = parity * f(t)
    is_increasing: bool = False  # strictly, and its domain is an interval
    sign: str | None = None  # has the function's sign, wherever that has a value
    range: Range = _UNBOUNDED
    at_infinity: str | None = None  # its limit as t grows
    derivative: str | None = None  # wherever both have values; it must have one where the function is `analytic`
    bessel: int | None = None  # the s for which it is (t/2)^v sum (s t^2/4)^k / (k! gamma(v + k + 1))
    symbol: str | None = None  # on a page

    def name_in(self, library: str) -> str | None:
        entries = (entry.partition("=") for entry in self.libraries.split())
        return next((name or self.name for own, _, name in entries if own == library), None)

    @property
    def is_total(self) -> bool:
        return self.domain == (EVERYWHERE,)

    @property
    def is_bounded(self) -> bool:
        return None not in (self.range.low, self.range.high)

    @property
    def is_odd_sigmoid(self) -> bool:
        """Whether it tends to `at_infinity` on the right, and to the negative of that on the left."""
        return self.parity == -1 and self.is_increasing and self.at_infinity is not None


_total = partial(Function, domain=(EVERYWHERE,))
_continuous = partial(Function, continuous=("t",))
_meromorphic = partial(_continuous, is_meromorphic=True)
_entire = partial(_meromorphic, domain=(EVERYWHERE,), analytic=EVERYWHERE)
_arc = partial(_continuous, domain=("1 >= t >= -1",), analytic="t*t < 1")
_first_kind = partial(
    _continuous, arguments=("v", "t"), domain=("v integer", "v >= 0 and t >= 0", "t > 0"), analytic="t > 0"
)
_UNIT, _OPEN_UNIT, _POSITIVE = Range("-1", "1"), Range("-1", "1", is_open=True), Range("0", is_open=True)
_VECTORISED, _SCALAR = "arb numpy sympy vectormath ballmath", "arb numpy sympy math ballmath"

# fmt: off
_RESERVED = [
    _entire("exp", _VECTORISED, is_increasing=True, range=_POSITIVE, derivative="exp(t)"),
    _continuous("log", _VECTORISED, domain=("t > 0",), pole="t", analytic="t > 0", is_increasing=True, sign="t - 1",
                derivative="1/t"),
    _continuous("sqrt", "numpy sympy", definition="t^(1/2)", domain=("t >= 0",), analytic="t > 0", sign="t"),
    _entire("sin", _VECTORISED, parity=-1, range=_UNIT, derivative="cos(t)"),
    _entire("cos", _VECTORISED, parity=1, range=_UNIT, derivative="-sin(t)"),
    _meromorphic("tan", "arb numpy sympy math", definition="sin(t)/cos(t)", domain=("cos(t) != 0",), pole="cos(t)",
                 parity=-1),
    _entire("sinh", _SCALAR, definition="(exp(t) - exp(-t))/2", parity=-1, sign="t"),
    _entire("cosh", _SCALAR, definition="(exp(t) + exp(-t))/2", parity=1),
    _meromorphic("tanh", _VECTORISED, definition="1 - 2/(exp(2*t) + 1)", domain=(EVERYWHERE,), analytic=EVERYWHERE,
                 parity=-1, is_increasing=True, sign="t", range=_OPEN_UNIT, at_infinity="1"),
    _arc("asin", _SCALAR, parity=-1, is_increasing=True, sign="t", range=Range("-pi/2", "pi/2"),
         derivative="(1 - t*t)^(-1/2)", symbol="arcsin"),
    _arc("acos", _SCALAR, definition="pi/2 - asin(t)", symbol="arccos"),
    _total("atan", _SCALAR, continuous=("t",), analytic=EVERYWHERE, parity=-1, is_increasing=True, sign="t",
           range=Range("-pi/2", "pi/2", is_open=True), at_infinity="pi/2", derivative="1/(1 + t*t)", symbol="arctan"),
    _total("abs", "numpy sympy=Abs ballmath=absolute", continuous=("t",), analytic="t != 0", parity=1),
    _total("sign", "numpy sympy ballmath", analytic="t != 0", parity=-1, sign="t", range=_UNIT),
    _entire("erf", "arb math sympy ballmath", parity=-1, is_increasing=True, sign="t", range=_OPEN_UNIT,
            at_infinity="1", derivative="2*pi^(-1/2)*exp(-t*t)"),
    _entire("sinc", "arb sympy vectormath ballmath", parity=1, range=_UNIT),
    _meromorphic("gamma", "arb scipy math sympy ballmath", domain=("t > 0", "sin(pi*t) != 0"), pole="t", symbol="Γ"),
    _meromorphic("factorial", "sympy", definition="gamma(t + 1)", domain=("t > -1", "sin(pi*t) != 0"), pole="t + 1"),
    Function("binomial", "scipy=binom sympy special", ("t", "k"), domain=("k integer", "t > -1", "sin(pi*t) != 0")),
    _first_kind("besselj", "arb=bessel_j scipy=jv sympy special ballmath", bessel=-1, symbol="J",
                derivative="(besselj(v - 1, t) - besselj(v + 1, t))/2"),
    Function("besselk", "arb=bessel_k scipy=kv sympy special ballmath", ("v", "t"), domain=("t > 0",), pole="t",
             continuous=("v", "t"), analytic="t > 0", range=_POSITIVE, symbol="K",
             derivative="-(besselk(v - 1, t) + besselk(v + 1, t))/2"),
]
# A new function goes here. Its name is not reserved: a question that defines or declares it keeps its own meaning.
_UNRESERVED: list[Function] = [
    _entire("expm1", "arb numpy sympy math", definition="exp(t) - 1", is_increasing=True, sign="t"),
    _first_kind("besseli", "arb=bessel_i scipy=iv sympy special ballmath", bessel=1, symbol="I",
                derivative="(besseli(v - 1, t) + besseli(v + 1, t))/2"),
]
# fmt: on

FUNCTIONS = {function.name: function for function in [*_RESERVED, *_UNRESERVED]}
SCALAR_FUNCTIONS = {name: len(function.arguments) for name, function in FUNCTIONS.items()}


def row(name: str) -> Function:
    """For any other operation, a row that claims nothing."""
    return FUNCTIONS.get(name) or Function(name)


_SEVERAL = range(2, 1001)
# Of the reserved names.
ARITIES: dict[str, tuple[int, ...] | range] = {
    **{function.name: (len(function.arguments),) for function in _RESERVED},
    **dict.fromkeys(["norm", "norm1", "inv", "det", "trace", "transpose", "operations"], (1,)),
    **dict.fromkeys(["min", "max"], _SEVERAL),
    **dict.fromkeys(["sum", "prod"], (1, 4)),
    "dot": (2,),
    "normal": (3,),
    "integral": (2, 4),
    "diff": (2,),
    "proportional": range(3, 1001),
}

ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "tr": "trace", "Gamma": "gamma"}
CONSTANTS = ("pi", "oo", "I")

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
GREEK = frozenset([*_GREEK.split(), *_GREEK.title().split(), "ell"])
