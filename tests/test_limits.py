"""docs/limits.md states the limits that the code has."""

import re
from pathlib import Path

from kernelproofs.checker import records, values
from kernelproofs.checker.features import problem
from kernelproofs.checker.kernel import witness
from kernelproofs.checker.shattering import sample
from kernelproofs.derivations import reader
from kernelproofs.formula import balls, evaluate, limits, setting, shapes
from kernelproofs.psd.features import independence

LIMITS = {
    "Characters in a formula": limits.MAX_CHARACTERS,
    "Nested brackets": limits.MAX_BRACKETS,
    "Nested operations": limits.MAX_DEPTH,
    "Parts, with definitions written out": limits.MAX_NODES,
    "Digits, or the exponent, of a number": limits.MAX_DIGITS,
    "Bits in a power or a factorial when multiplied out": limits.MAX_BITS,
    "The power of a matrix": shapes.MAX_MATRIX_POWER,
    "Assumptions and definitions": setting.MAX_ASSUMPTIONS,
    "Names in `vectors`": limits.MAX_LISTED,
    "`dim`, or a size given as a number": limits.MAX_DIMENSION,
    "Coordinates of a vector, or rows of a matrix, in an identity": evaluate.MAX_SIDE,
    "Terms of a sum or product that is evaluated one by one": evaluate.MAX_TERMS,
    "The order of `besselk` where it is evaluated": balls.MAX_BESSEL_ORDER,
    "Points in a kernel's witness": witness.MAX_POINTS,
    "Coordinates in all the points of a witness": witness.MAX_COORDINATES,
    "Nested steps of a proof": records.MAX_PROOF_DEPTH,
    "Digits of a numerator": values.MAX_DIGITS,
    "Digits of a numerator about shattering": sample.MAX_DIGITS,
    "Characters in a file": reader.MAX_CHARACTERS,
    "Declarations and assumptions that hold at once": reader.MAX_DECLARATIONS,
    "Features, and the `dim` of a map": problem.MAX_FEATURES,
    "`order`": problem.MAX_ORDER,
    "Functions that need the ball-arithmetic test of independence": independence.MAX_COMPARED,
}


def test_the_page_has_exactly_the_limits_of_the_code():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| (?!What )(.+) \| (.+) \|$", page, re.MULTILINE))
    assert rows == {name: f"{value:,}" for name, value in LIMITS.items()}
