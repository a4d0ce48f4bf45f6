"""Damaged and extreme inputs for every reader. Each generator takes a `random.Random`, so a seed names a case."""

import copy
import json
import re
from pathlib import Path

STORED = Path(__file__).parents[1] / "stored"
RECORDS = json.loads((STORED / "records-1.json").read_text(encoding="utf-8"))
DERIVATION = (STORED / "derivation-1.kp").read_text(encoding="utf-8") + (
    "shatters corner: dot(x, z)\n    dim 2\n    points [[0, 0], [1, 1/2], [0, 1]]\n"
    "functions f\nlet g(t) = f(t)^2\nclaim sign: g(s) >= 0\n    note squares\n"
)

KERNELS = [
    "exp(-‖x−z‖²/(2σ²))",
    "(⟨x,z⟩ + c)^2",
    "(dot(x,z) + 1)^3",
    "sum(min(x[i], z[i]))",
    "prod(1 + x[i]*z[i]/l[i])",
    "max(1 - norm(x-z), 0)^2",
    "cos(x1 - z1) + x2*z2",
    "k(x, y) = tanh(x·y + 1)",
    "sin(norm(x-z))/norm(x-z)",
    "exp(dot(x,z))",
    "rbf",
]
CLAIMS = [
    "(a + b)^2 == a^2 + 2*a*b + b^2",
    "inv(inv(A) + inv(B)) == A*inv(A + B)*B",
    "sum(k^2, k, 1, m) == m*(m + 1)*(2*m + 1)/6",
    "integral(exp(-t^2), t, -oo, oo) == √(pi)",
    "sum(t^k/k!, k, 0, oo) = exp(t)",
    "diff(dot(u, A*u), u) == 2*A*u",
    "|a + b| ≤ |a| + |b| if a > 0",
    "det([[a, b], [b, 1]]) == a - b^2",
    "proportional(normal(u, v, A), exp(-dot(u - v, inv(A)*(u - v))/2), u)",
]
CONDITIONS = ["σ > 0", "c >= 0", "0 < a <= 2", "m integer", "l[i] > 0", "n <= 3", "c = 2*a", "f(t) = t^2", "b != a"]
NUMBERS = ["0", "1", "2", "1/2", "(-1)", "200", "5000", "1e18", "1e300", "1e-300", "1e999", "1e-999", "9" * 900]
NUMBERS += ["10^5000", "2^-99999", "2^(1/99991)", "exp(1e9)", "exp(exp(1e5))", "9999!", "pi", "n", "(0/0)"]
UNARY = [
    "exp",
    "log",
    "sqrt",
    "sin",
    "tan",
    "sinh",
    "tanh",
    "asin",
    "atan",
    "abs",
    "sign",
    "erf",
    "sinc",
    "gamma",
    "factorial",
]
FORMS = ["({})^({})", "({})/({})", "({})*({})", "({} + {})", "({} - {})"]
FORMS += [f"{name}({{}}, {{}})" for name in ("min", "binomial", "besselj", "besselk")]
FORMS += ["sum({}, k, 1, {})", "prod({}, k, 0, {})", "integral({}, t, 0, {})"]
PIECES = [*"()[]|‖⟨⟩,;!^*/+-=<'_.#:\\√²ⁿᵀᵢ₁∞γΓ\0\n\t\u200b\u00a0\u202e\ud800٣½𝑥"]
PIECES += [" if ", " and ", " integer", "oo", "I"]
PIECES += ["x", "z", "n", "i", "x[0]", "x[1e30]", "x999999999", "sum(", "diff(", "[[", "__import__('os')"]
ODD_VALUES = [None, True, 0, -1, 2, 1.5, float("nan"), float("inf"), 10**9, 10**12, 10**400, 10**5000]
ODD_VALUES += ["", "n", "0", "-1", "1/0", "1e999999999", "9" * 1999, "9" * 5000, "any"]
ODD_VALUES += ["proved", "refuted", "\ud800", [], {}, [[]], [None], ["1"], {"x": "1"}, {1: 2}]
_TOKEN = re.compile(r"\d+|\w+|\s+|.", re.DOTALL)


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def odd_value(source):
    return nested(5000) if source.random() < 0.04 else copy.deepcopy(source.choice(ODD_VALUES))


def expression(source, leaves, depth=2):
    if depth == 0 or source.random() < 0.25:
        return source.choice(leaves if source.random() < 0.5 else NUMBERS)
    first, second = (expression(source, leaves, depth - 1) for _ in range(2))
    return f"{source.choice(UNARY)}({first})" if source.random() < 0.4 else source.choice(FORMS).format(first, second)


def mistyped(source, text):
    """With a token dropped, repeated or replaced, or a number made extreme."""
    tokens = _TOKEN.findall(text) or [""]
    place = source.randrange(len(tokens))
    match source.randrange(6):
        case 0:
            tokens[place] = ""
        case 1:
            tokens[place] += source.choice(PIECES)
        case 2:
            tokens[place] = "".join(tokens[place : place + source.randint(1, 4)]) * source.choice([2, 60, 120, 3000])
        case 3:
            tokens[place] = source.choice(tokens + UNARY)
        case _:
            atoms = [k for k, token in enumerate(tokens) if token.isdigit() or token in "abcm"]
            tokens[source.choice(atoms or [place])] = f"({expression(source, ['a', '3'], 1)})"
    return "".join(tokens)


def kernel(source):
    if source.random() < 0.5:
        return expression(source, ["dot(x,z)", "norm(x-z)", "dot(x,z)", "c"], source.randint(1, 3))
    return mistyped(source, source.choice(KERNELS))


def claim(source):
    if source.random() < 0.5:
        left, right = (expression(source, ["a", "b", "k", "t"]) for _ in range(2))
        return f"{left} {source.choice(['==', '==', '<=', '!='])} {right}"
    return mistyped(source, source.choice(CLAIMS))


def conditions(source):
    chosen = source.sample(CONDITIONS, source.randrange(3))
    return [mistyped(source, text) if source.random() < 0.3 else text for text in chosen]


def spoiled(source, arguments):
    """Now and then, one argument has an odd value or type."""
    return arguments | {source.choice(list(arguments)): odd_value(source)} if source.random() < 0.25 else arguments


def derivation(source):
    lines = DERIVATION.split("\n")
    for _ in range(source.randint(1, 3)):
        place = source.randrange(len(lines))
        lines[place] = source.choice([*[mistyped(source, lines[place])] * 3, "", source.choice(lines)])
    return "\n".join(lines)


def places(value):
    """Each container and key below a JSON value."""
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        if key not in ("reading", "notes", "nearby"):
            yield value, key
            yield from places(value[key])


def damaged(source, record):
    """With one part dropped, repeated, mistyped, of another type, or taken from elsewhere in the record."""
    record = copy.deepcopy(record)
    every = list(places(record))
    holder, key = source.choice(every if source.random() < 0.7 else [place for place in every if place[0] is record])
    match source.randrange(6), holder[key]:
        case 0, _:
            del holder[key]
        case 1, _:
            other, other_key = source.choice(every)
            holder[key] = copy.deepcopy(other[other_key])
        case 2 | 3 | 4, str(text):
            holder[key] = mistyped(source, text)
        case 2, list(entries):
            holder[key] = entries * source.choice([2, 3000])
        case _:
            holder[key] = odd_value(source)
    return record


def corrupted(source, data):
    """Bytes cut short, or with a few replaced."""
    place = source.randrange(len(data))
    return data[:place] + source.choice([b"", source.randbytes(source.randint(1, 3)) + data[place + 1 :]])


def words(text):
    return _TOKEN.findall(text)
