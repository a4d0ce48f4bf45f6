"""Every construct of the language, placed in a kernel in several ways. Whether each kernel is valid does not matter."""

import re

from kernelproofs.formula.functions import SCALAR_FUNCTIONS

# Each is a scalar formula in u.
OF_SCALARS = [
    *(f"{name}(u)" for name, arity in SCALAR_FUNCTIONS.items() if arity == 1),
    *(form.format(name) for name, arity in SCALAR_FUNCTIONS.items() if arity == 2 for form in ("{}(2, u)", "{}(u, 2)")),
    *(
        "max(u, 0, 1/2)",
        "min(u, 1)",
        "2^(u)",
        "(u)^(u)",
        "(u)^a",
        "1/(u)",
        "w[u]",
        "normal(u, 0, 1)",
        "normal(0, 1, u)",
    ),
    *("sum((u)^k/k!, k, 0, oo)", "sum(exp(-k^2)*(u), k, -oo, oo)", "sum((u)^k, k, 1, m)", "sum(k, k, 1, u)"),
    *("prod(1 + (u)/k, k, 1, 3)", "prod(1 + (u)/k^2, k, 1, oo)", "sum(w[k]*(u), k, 0, m)"),
    *("integral(exp(-t^2)*cos(t*(u)), t)", "integral(t*(u), t, 0, 1)", "integral(exp(-t), t, u, oo)"),
    *("diff(exp(a*(u)), a)", "diff(abs(a*(u)), a)", "det([[1, u], [u, 1]])", "trace(inv([[2, u], [0, 1]]))"),
    *("norm([u, 1])", "norm1([u, 1])", "dot([u, 1], [1, u])"),
]
PLACES = [
    ("{}", "x - z", 1),
    ("{}", "dot(x, z)", "n"),
    ("exp(-sum(abs({})))", "x[i] - z[i]", "n"),
    ("prod({}, i, 2, n)", "x[i]*z[i] + x[1]", "n"),
]
OF_VECTORS = [
    *(
        "normal(x, z, I)",
        "normal(x, 0*z, I + x*x^T)",
        "x^T*I*z",
        "trace(x*z^T)",
        "det(I + x*z^T)",
        "x^T*inv(I + z*z^T)*x",
    ),
    *("trace(I)*dot(x, z)", "dot(diff(dot(x, z)^2, x), z)", "norm(diff(exp(-norm(x - z)^2), z))", "norm1(x - z)"),
    *("integral(normal(x, y, I)*normal(z, y, I), y)", "integral(exp(-dot(x, x) - dot(z, z)), x)", "x[1]*z[1]"),
    *(
        "dot(sum(x*k, k, 2, n), z)",
        "trace(sum(x*z^T, k, 1, m))",
        "dot(sum(x/k!, k, 0, oo), z)",
        "sum(x[i]*z[i], i, n, n)",
    ),
    *("sum(sum(sign(x[i] - z[j]), j, 1, n))", "sum(sum(x[i]*z[j], j, 2, n), i, 1, n - 1)", "sum(diff(a*x[i]*z[i], a))"),
]


def kernels():
    """Pairs of a formula and a dimension."""
    for form in OF_SCALARS:
        for frame, argument, dim in PLACES:
            yield frame.format(re.sub(r"\bu\b", argument, form)), dim
    for formula in OF_VECTORS:
        for dim in ("n", 1, 2):
            yield formula, dim
