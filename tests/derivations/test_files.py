import pytest

import kernelproofs as kp
from kernelproofs import ledger

DERIVATION = """\
# Expanding a distance.
vectors x, z
matrices A: spd
assume σ > 0
let r = ‖x − z‖

claim expand: r²
    = dot(x - z, x - z)   # by definition

    = ‖x‖² + 2⟨x, z⟩ + ‖z‖²
    = ‖x + z‖²

kernel rbf: exp(-r²/σ²)

section One dimension
claim root: sqrt(t^2) == t
    assume t >= 0
claim root-anywhere: sqrt(t^2) == t
    expect refuted
    repair root
"""
OUTCOME = [
    ("expand.1", 8, "proved"),
    ("expand.2", 10, "refuted"),
    ("expand.3", 11, "proved"),
    ("rbf", 13, "proved"),
    ("root", 16, "proved"),
    ("root-anywhere", 18, "refuted"),
]
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "indented": lambda text: "".join(f"  {line} \n" for line in text.splitlines()).encode(),
    "capitals": lambda text: text.replace("claim", "Claim").replace("vectors", "VECTORS").rstrip().encode(),
}


@pytest.mark.parametrize("encode", SAVED_AS.values(), ids=SAVED_AS)
def test_each_step_gets_its_verdict_and_line(tmp_path, encode):
    path = tmp_path / "notes.kp"
    path.write_bytes(encode(DERIVATION))
    report = kp.verify(path, timeout=60)
    assert [(result.id, result.line, result.status) for result in report] == OUTCOME
    assert not report
    assert [result.id for result in report.surprises] == ["expand.2"]
    assert f"{path}:10: expand.2: refuted" in str(report)
    assert all(kp.replay(result.to_dict()) for result in report)


def test_a_right_derivation_is_true():
    assert kp.verify(text=DERIVATION.replace("+ 2⟨", "- 2⟨").replace("‖x + z‖", "‖z - x‖"), timeout=60)


def test_a_section_ends_its_declarations():
    report = kp.verify(text="section a\nassume t > 0\nclaim p: abs(t) == t\nsection b\nclaim q: abs(t) == t")
    assert [result.status for result in report] == ["proved", "refuted"]


def test_a_condition_counts_through_a_definition_or_another_condition():
    text = "assume b > 0\nassume a > b\nassume unrelated > 0\nlet c = 2*a\nclaim p: abs(c) == c"
    assert kp.verify(text=text)["p"].verdict.question["assume"] == ["b > 0", "a > b", "c = 2*a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("claim a: t == t\nclam b: t == t", ":2: .*did you mean 'claim'"),
        ("claim t == t", ":1: write 'claim NAME: FORMULA'"),
        ("claim a: t\n  == t\n  == t +* 1", r":3: '\*' cannot come here"),
        ("vectors x\nclaim a: x == x\n  == 1", ":3: mismatched shapes"),
        ("assume t >\nclaim a: t == t", ":1: the formula ends too soon"),
        ("claim a: t == t\nclaim a: t == t", ":2: the name a is already used on line 1"),
        ("expect refuted\nclaim a: t == t", ":1: 'expect' belongs under a claim"),
        ("claim a: t == t\n  expect maybe", "expect proved"),
        ("claim a: t == t\n  repair b", "the repair b is not in this file"),
        ("dim two\nclaim a: t == t", ":2: dim must be"),
        ("assume t > 0\nassume t < 0\nclaim a: t == t", ":3: the assumptions are contradictory"),
        ("claim a: t == t\n  expect = refuted", ":2: '=' cannot follow the keyword 'expect'"),
        ("claim a: t == t\n  dim = 3", ":2: '=' cannot follow the keyword 'dim'"),
        ("# nothing", "holds no claim"),
        ("let r = a + b\nclaim p: r == r\nlet r = a - b", ":3: r is already defined on line 1"),
        ("let γ = a\nclaim p: γ == a\n  let gamma = b", ":3: gamma is already defined on line 1"),
        ("let f(t) = t\nlet f(t) = t^2\nclaim p: f(1) == 1", ":2: f is already defined"),
        ("claim p: abs(a) == a\nassume a > 0", ":2: this condition holds for no claim"),
        ("section 1\nclaim p: |σ| == σ\nassume σ > 0\nsection 2\nclaim q: t == t", ":3: this condition holds for no"),
        ("let t = 2*t\nclaim p: t == 0", ":1: t is defined by itself"),
        ("assume r = a\nlet r = b\nclaim p: r == b", "r has a meaning already"),
        ("let sinc(t) = sin(pi*t)/(pi*t)\nclaim p: sinc(1) == 0", ":1: ambiguous: sinc.* is built in"),
        ("vectors r, w\nlet r = 2*w\nclaim p: diff(dot(r, r), w) == 0", "r is declared, so this is an equation"),
        ("claim p: (a + b)^2\n  == (a + b)*(b + a)\n  == a^2 + 2ab + b^2", r":3: ambiguous: for a product, write a\*b"),
        ("claim p: t + t == t\n  note twice\n  + t", ":3: this line may go on with the claim or with the 'note'"),
        ("claim p: t == t\n  assume t > 0\n  == 2*t", ":3: this line may go on with the claim or with the 'assume'"),
        ("claim p: t == t\n  let s = t\n  <= 0", ":3: this line may go on with the claim or with the 'let'"),
        ("claim p: t == t\nsection Next\n  == 2*t", ":3: .* a section's title comes before it"),
        ("claim p: abs(t) == t\n  asume t > 0", ":2: ambiguous: the word 'asume'"),
        ("claim p: abs(t) == t\n  note easy\n  asume t > 0", ":3: .*did you mean 'assume'"),
        ("kernel k: max(1 - r, 0)", ":1: ambiguous: the formula has neither point"),
    ],
)
def test_an_error_gives_the_line(text, message):
    with pytest.raises(kp.InputError, match=message):
        kp.verify(text=text)


@pytest.mark.parametrize("indent", ["", "  "])
@pytest.mark.parametrize("note", ["<1", "*very* easy", "= eq. 4", ">= 2 proofs exist", "/see appendix/"])
def test_a_note_may_start_with_an_operator(note, indent):
    result = kp.verify(text=f"claim a: t == t\n{indent}note {note}\n{indent}note {note}")["a"]
    assert (result.verdict.question["claim"], result.entry.options["note"]) == ("t == t", f"{note} {note}")


def test_a_keyword_is_a_name_where_a_formula_or_a_note_goes_on():
    result = kp.verify(text="claim a: 3*note == note +\n  note *2\n  note holds for\n  dim = 3")["a"]
    assert (result.status, result.entry.options["note"]) == ("proved", "holds for dim = 3")


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("claim c: (a+b)^2 == (a+b)*(a+b)\n  note expand\n  == a^2 + b^2", ["proved", "refuted"]),
        ("claim c: t^2 >= 0\n  note first\n  expect refuted\n  >= 1", ["proved", "refuted"]),
        ("claim c: t == t\n  note why:\n  - by the first rule\n  > as shown above", ["proved"]),
        ("claim c: a <= 2\n  assume 0 < a\n      <= 2", ["proved"]),
        ("let r = a*d - b*c\nassume r > 0\nclaim c: sqrt(r^2) == abs(a*d - b*c) == a*d - b*c", ["proved"] * 2),
        ("let s = t^2\nassume s < 1\nclaim c: t^2 < 2", ["proved"]),
        ("assume a[k] == 0\nclaim c: a[k] + sum(a[i],i,1,m) == sum(a[i],i,1,m) == 0", ["proved", "refuted"]),
        ("claim c: sum(0, k, 1, m) == 0 == sin(m*pi)", ["proved"] * 2),
        ("claim c: sum(a_i, i, 1, 2) == a_1 + a_2 == a_2 + a_1", ["proved"] * 2),
        ("let κ(u, v) = u*v\nclaim c: 1/κ(s, t) == 1/(s*t) == 1/κ(t, s)", ["proved"] * 2),
        ("let r = a + b\nlet r = a + b\nclaim c: r == b + a", ["proved"]),
        ("section 1\nlet r = a\nclaim c: r == a\nsection 2\nlet r = b\nclaim d: r == b", ["proved"] * 2),
        ("claim c: t == t\nassume t > 0\nsection 1\nclaim d: abs(t) == t\nassume u > 0", ["proved"] * 2),
        ("assume A, B scalar\nclaim c: det(A + B) == A + B", ["proved"]),
    ],
)
def test_a_file_is_read_as_it_was_meant(text, statuses):
    assert [result.status for result in kp.verify(text=text, timeout=60)] == statuses


def test_a_condition_in_a_note_is_pointed_out():
    assert "never assumed" in str(kp.verify(text="claim c: abs(a) == a\n  note since a > 0"))
    assert "never assumed" not in str(kp.verify(text="claim c: abs(a) == a\n  note obvious"))


def test_a_file_that_cannot_be_read_says_why(tmp_path):
    (tmp_path / "wide.kp").write_text(DERIVATION, encoding="utf-16")
    with pytest.raises(kp.InputError, match="not UTF-8"):
        kp.verify(tmp_path / "wide.kp")
    with pytest.raises(kp.InputError, match="cannot be read"):
        kp.verify(tmp_path / "absent.kp")


def test_the_ledger_is_found_by_topic_and_by_id():
    assert [result.id for result in ledger.verify("solver", "quadratic-map")] == ["quadratic-map", "pair-step"]
    with pytest.raises(kp.InputError, match="no topic or id 'duel'"):
        ledger.entries("duel")


def test_the_ledger_proves_the_step_that_the_solver_runs(monkeypatch):
    from kernelproofs_solvers.qp import pair, smo

    assert smo._pair_step.py_func is pair.pair_step is ledger.solver.pair_step
    monkeypatch.setattr(
        ledger.solver, "pair_step", lambda i, j, curvature: ((j - i) / curvature, -((j - i) / curvature))
    )
    assert ledger.verify("pair-step")["pair-step"].status == "refuted"


def test_a_condition_on_a_parameter_called_x_holds_for_a_kernel_with_other_points(tmp_path):
    (path := tmp_path / "head.kp").write_text("assume x > 0\nkernel k: k(u, v) = x*dot(u, v)\n")
    assert "1 proved" in str(kp.verify(path))


def test_a_condition_in_another_spelling_is_not_dropped(tmp_path):
    (path := tmp_path / "twins.kp").write_text("assume eps > 0\nclaim c: abs(epsilon) == epsilon\n")
    with pytest.raises(kp.InputError, match="spell them alike"):
        kp.verify(path)
