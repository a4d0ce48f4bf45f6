import shutil
import subprocess
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import kernelproofs as kp
from kernelproofs import ledger
from kernelproofs.cli.main import app
from kernelproofs.explanation import latex
from kernelproofs.explanation.prose import Prose
from kernelproofs.explanation.sentences import Sentence, Written
from kernelproofs.formula.functions import SCALAR_FUNCTIONS
from kernelproofs.formula.tree import Name, apply
from kernelproofs.reports import Heading, Listing
from tests.explanation.test_html import LONG
from tests.reports.test_page import STORED, certificate

COMMANDS = "[1] \\input{absent} \\end{document} $ % & # _ ^^5c ~ } \n\n *"
FORMULAS = {
    "-a/b + sqrt(sigma1)^2 <= pi": r"-\frac{a}{b}+{(\sqrt{\sigma _{1}})}^{2}\le \pi",
    "(a/b)^2": r"{\left(\frac{a}{b}\right)}^{2}",
    "sum(x[i]^2)": r"\sum _{i=1}^{n}x_{i}^{2}",
    "norm1(x)*dot(x, z')": r"{\|x\|}_{1}\,\langle x,z'\rangle",
    "besselk(v, t)*erf(t)": r"\mathrm{K}_{v}(t)\,\mathrm{erf}(t)",
    "binomial(m, k)": r"\left(\genfrac{}{}{0pt}{}{m}{k}\right)",
    "a1 + a_1": r"\mathrm{a1}+\mathrm{a\text{\_}1}",
    "[[1, 2], [3, 4]]": r"\left[\begin{array}{cc}1 & 2\\\relax 3 & 4\\\relax \end{array}\right]",
}


@pytest.mark.parametrize(("formula", "written"), FORMULAS.items())
def test_a_formula_in_latex(formula, written):
    source = latex.sentence(Sentence(Written(formula)), Prose()).replace(r"\allowbreak ", "")
    assert source.removeprefix(r"$\displaystyle ").removesuffix("$").strip() == written


def test_users_text_is_escaped():
    assert latex.escaped("\\x{a_b} 5% $ é σ 中") == (
        r"\textbackslash{}x\{a\_b\} 5\% \$ é \ensuremath{\sigma} \textbackslash{}u4e2d"
    )


def test_the_command_writes_latex_with_what_limits_the_proof(tmp_path):
    result = CliRunner().invoke(app, ["prove", "t/t == 1", "--report", str(tmp_path / "out.tex")])
    source = (tmp_path / "out.tex").read_text(encoding="utf-8")
    assert result.exit_code == 0
    assert source.index(r"\documentclass") < source.index("except on the thin set") < source.index("{Proof}")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_report_of_everything_compiles(tmp_path):
    (result,) = kp.verify(text="claim a: t == 2*t")
    entry = replace(result.entry, file=COMMANDS, options={"note": COMMANDS, "repair": COMMANDS})
    texts = [
        *FORMULAS,
        COMMANDS,
        f"abs({LONG})^2/norm({LONG})",
        "t" + "/t" * 126,
        "t^" * 120 + "t",
        "x'^2^y'",
        "9" * 999,
    ]
    formulas = [*map(Written, texts), *(apply(name, *[Name("t")] * k) for name, k in SCALAR_FUNCTIONS.items())]
    items = [
        ledger.verify("feature-maps", "gaussians"),
        STORED,
        {"version": 1, "id": COMMANDS, "claim": COMMANDS, "status": COMMANDS},
        replace(result, id=COMMANDS, entry=entry),
        replace(result.verdict, explanation=tuple(map(Sentence, formulas))),
        kp.check_psd("-norm(x - z)"),
        kp.feature_map("(dot(x, z) + 1)^4", 4),
        certificate(COMMANDS, COMMANDS),
        Heading(COMMANDS),
        Listing("\n".join([COMMANDS, "", *("".join(map(chr, range(k, k + 64))) for k in range(0, 0x2400, 64))])),
    ]
    kp.write_report(tmp_path / "all.tex", items, title=COMMANDS)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-1500:]
