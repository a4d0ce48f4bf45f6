"""Adds a function of which only the name is known, and prints what the library then assumes about it."""

import json

from kernelproofs.formula import functions

functions.FUNCTIONS["bare"] = functions.Function("bare")


def assumptions():
    import kernelproofs as kp
    from kernelproofs.codegen.source import generate
    from kernelproofs.formula import properties
    from kernelproofs.formula.kernel import read_kernel
    from kernelproofs.formula.kernel_trees import is_continuous

    kernel = read_kernel("bare(x*z)", 1)
    if is_continuous(kernel.tree) or properties.is_continuous_on_open_domain("bare"):
        yield "continuous"
    # Not even that it has a value.
    for claim in ("bare(t)^2 >= 0", "bare(0) == 0", "diff(bare(t), t) == 0", "integral(bare(t), t, 0, 1) == 0"):
        if kp.prove(claim).status != "unknown":
            yield claim
    for formula in ("bare(x*z)", "bare(x)*bare(z)"):
        if kp.check_psd(formula, dim=1).status != "unknown":
            yield formula
    for name, attempt in [("code", lambda: generate(kernel)), ("features", lambda: kp.feature_map("bare(x*z)", dim=1))]:
        try:
            attempt()
        except kp.InputError:
            continue
        yield name


print(json.dumps(list(assumptions())))
