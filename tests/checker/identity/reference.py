"""The value of a formula by Python's own parser and mpmath. Undefined values raise `ArithmeticError`."""

import ast
import operator

import mpmath as mp

RELATIONS = {ast.Eq: {0}, ast.NotEq: {-1, 1}, ast.Lt: {-1}, ast.LtE: {-1, 0}, ast.Gt: {1}, ast.GtE: {0, 1}}
OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
DIGITS, NOISE = 40, mp.mpf("1e-28")


def determinant(rows):
    """By minors, since `mp.det` fails on a column of zeros."""
    minors = ([row[:k] + row[k + 1 :] for row in rows[1:]] for k in range(len(rows)))
    return mp.fsum((-1) ** k * rows[0][k] * determinant(minor) for k, minor in enumerate(minors)) if rows else 1


def inverse(matrix):
    if abs(determinant(matrix.tolist())) < NOISE:
        raise ZeroDivisionError
    return matrix**-1


FUNCTIONS = {
    **{name: getattr(mp, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "atan", "asin", "sign")},
    "abs": abs,
    "min": min,
    "max": max,
    "factorial": mp.factorial,
    "binomial": mp.binomial,
    # In one dimension mpmath's 1 by 1 results have become numbers.
    "transpose": lambda a: a.T if isinstance(a, mp.matrix) else a,
    "inv": lambda a: inverse(a) if isinstance(a, mp.matrix) else 1 / a,
    "det": lambda a: determinant(a.tolist()) if isinstance(a, mp.matrix) else a,
    "trace": lambda a: mp.fsum(a[k, k] for k in range(a.rows)) if isinstance(a, mp.matrix) else a,
    "dot": lambda u, v: (u.T * v)[0] if isinstance(u, mp.matrix) else u * v,
    "norm": lambda u: mp.norm(u) if isinstance(u, mp.matrix) else abs(u),
}


def holds(comparison, point):
    """`point` maps names to numbers and matrices."""
    tree = ast.parse(comparison.replace("^", "**"), mode="eval").body
    with mp.workdps(DIGITS):
        left, right = _value(tree.left, point), _value(tree.comparators[0], point)
        gap = mp.mnorm(left - right, 1) if isinstance(left, mp.matrix) else left - right
        scale = 1 + (mp.mnorm(left, 1) if isinstance(left, mp.matrix) else abs(left))
        is_rough = "integral" in comparison or "diff" in comparison
        return (0 if abs(gap) < scale * (1e-12 if is_rough else NOISE) else mp.sign(gap)) in RELATIONS[
            type(tree.ops[0])
        ]


def _value(node, point):
    try:
        result = _computed(node, point)
    except ValueError:
        raise ArithmeticError("a pole") from None
    if isinstance(result, mp.matrix):
        if result.rows * result.cols > 1:
            return result
        result = result[0]
    if isinstance(result, mp.mpc) or not mp.isfinite(result):
        raise ArithmeticError("not a real number")
    return mp.mpf(result)


def _computed(node, point):
    match node:
        case ast.Constant(number):
            return mp.mpf(str(number))
        case ast.Name(name):
            return +mp.pi if name == "pi" else point[name]
        case ast.UnaryOp(ast.USub(), inner):
            return -_value(inner, point)
        case ast.BinOp(left, op, right):
            result = OPERATORS.get(type(op), operator.pow)(_value(left, point), _value(right, point))
            # Terms that cancel leave rounding noise, which would get a sign.
            return mp.chop(result, mp.eps * 2**20) if isinstance(op, ast.Add | ast.Sub) else result
        case ast.Call(ast.Name("sum" | "prod" | "integral" | "diff" as name), (body, ast.Name(variable), *limits)):

            def at(value):
                return _value(body, {**point, variable: mp.mpf(value)})

            ends = [_value(limit, point) for limit in limits]
            if name == "diff":
                at(point[variable])
                return mp.diff(at, point[variable])
            if name == "integral":
                with mp.workdps(20):
                    return mp.quad(at, ends) if ends[0] != ends[1] else 0
            return (mp.fsum if name == "sum" else mp.fprod)(map(at, range(int(ends[0]), int(ends[1]) + 1)))
        case ast.Call(ast.Name(name), args):
            return FUNCTIONS[name](*(_value(arg, point) for arg in args))
