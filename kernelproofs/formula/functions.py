"""The names that the language knows, and how many arguments each takes."""

# Functions from reals to reals.
SCALAR_FUNCTIONS: dict[str, int] = {
    **dict.fromkeys(["exp", "log", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan"], 1),
    **dict.fromkeys(["abs", "sign", "erf", "sinc", "gamma", "factorial"], 1),
    **dict.fromkeys(["binomial", "besselj", "besselk"], 2),
}

_SEVERAL = range(2, 1001)
ARITIES: dict[str, tuple[int, ...] | range] = {
    **{name: (count,) for name, count in SCALAR_FUNCTIONS.items()},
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
