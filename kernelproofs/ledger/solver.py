"""The claim about the solver's two-variable step, written by running that very function on formulas."""

from __future__ import annotations

from dataclasses import dataclass

from kernelproofs_solvers.qp.pair import pair_step

_TEMPLATE = """\
claim pair-step: rise + fall == 0; gain(t, -t) <= gain(rise, fall)
    note With beta = alpha*y, gain is how the dual changes with beta_i and beta_j; si and sj are its derivatives.
    let gain(u, v) = si*u + sj*v - (Kii*u^2 + 2*Kij*u*v + Kjj*v^2)/2
    let curvature = Kii + Kjj - 2*Kij
    let rise = {rise.text}
    let fall = {fall.text}
    assume curvature > 0
"""


@dataclass(frozen=True)
class _Formula:
    text: str

    def __sub__(self, other: _Formula) -> _Formula:
        return _Formula(f"({self.text} - {other.text})")

    def __truediv__(self, other: _Formula) -> _Formula:
        return _Formula(f"({self.text}/{other.text})")

    def __neg__(self) -> _Formula:
        return _Formula(f"(-{self.text})")


def derivation() -> str:
    rise, fall = pair_step(_Formula("si"), _Formula("sj"), _Formula("curvature"))
    return _TEMPLATE.format(rise=rise, fall=fall)
