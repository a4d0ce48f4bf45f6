import copy
import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import kernelproofs as kp
from kernelproofs import ledger
from kernelproofs.certificate.audit import Certificate, Part
from kernelproofs.checker.identity.record import RULES as IDENTITY_RULES
from kernelproofs.checker.kernel.rules import RULES as KERNEL_RULES
from kernelproofs.checker.records import Step
from kernelproofs.explanation.blocks import points_grid
from kernelproofs.explanation.sentences import Sentence, Written
from kernelproofs.identities import explain
from kernelproofs.reports import Heading, Listing, fragment, write_report
from tests.reports.reading import cards, name, parsed, statuses, text

STORED = json.loads((Path(__file__).parents[1] / "stored/records-1.json").read_text(encoding="utf-8"))
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
MARKUP = "</style></title><script>alert(1)</script><img src=x onerror=alert(1)>\"'&amp;{{7*7}}"


@pytest.fixture
def page(tmp_path):
    def written(items, **options):
        write_report(tmp_path / "page.html", items, **options)
        return parsed((tmp_path / "page.html").read_text(encoding="utf-8"))

    return written


def panel(card, title):
    (found,) = [p for p in [*card.findall("div/section"), *card.findall("details")] if p[0].text == title]
    return found


def certificate(label="a against b", assumption="the moon is round"):
    parts = (Part(label, 1 / 3, 2 / 3, 0.0), Part("a against c", 0.0, float("inf"), 0.0))
    return Certificate("SVC", 1 / 3, 2 / 3, 1 / 3, 1e-4, 0.0, ((7, 1e-4),), parts, (assumption,))


def test_a_long_page_has_a_summary_whose_links_lead_to_the_same_statuses(page):
    report = ledger.verify("feature-maps", "capacity")
    whole = page(report)
    assert [(card.find("header/b").text, card.get("data-status")) for card in cards(whole)] == [
        (result.id, result.status) for result in report
    ]
    entries = [entry for entry in whole.find(".//nav").iter("li") if len(entry)]
    targets = [whole.find(f".//*[@id='{entry.find('.//a').get('href')[1:]}']") for entry in entries]
    assert targets == cards(whole)
    assert [entry[0].text for entry in entries] == [result.status for result in report]
    assert text(whole.find(".//nav/p")).startswith("10 proved 3 refuted")
    assert not whole.findall(".//details[@open]")


@pytest.mark.parametrize(
    ("ask", "rules"),
    [
        (lambda: kp.check_psd("(dot(x,z) + 1)^2*exp(-norm1(x - z))"), KERNEL_RULES),
        (lambda: ledger.verify("labelings-bound")["labelings-bound"].verdict, IDENTITY_RULES),
    ],
)
def test_each_step_unfolds_to_its_rule_and_source(page, ask, rules):
    verdict = ask()
    shown = {text(step.find("p")) for step in panel(cards(page(verdict))[0], "Proof").findall(".//details")}
    used = {rules[step.rule] for step in Step.from_dict(verdict.evidence["proof"]).walk()}
    assert shown == {f"{rule.statement} Source: {rule.source}" for rule in used}


def test_what_limits_a_proof_is_never_folded_away(page):
    items = [kp.prove("t/t == s", assume=["s == 1"]), kp.check_psd("sin(x - z)/(x - z)", 1)]
    identity, kernel = (" ".join(map(text, card.findall("p"))) for card in cards(page(items)))
    assert "assuming s=1 except on the thin set where t=0" in identity
    assert "its limit" in kernel


def test_a_witness_stands_beside_what_holds_instead(page):
    verdict = kp.check_psd("-norm(x - z)")
    (card,) = cards(page(verdict))
    rows = [[cell.text for cell in row[1:]] for row in panel(card, "Counterexample").iter("tr")][1:]
    assert [[cell.replace("−", "-") for cell in row] for row in rows] == [
        [*point, weight] for point, weight in zip(verdict.witness["points"], verdict.witness["weights"], strict=True)
    ]
    assert re.search(r"Then ∑.*=-\d+<0", text(panel(card, "Counterexample")))
    assert statuses(panel(card, "What holds instead")) == ["proved"]
    assert "conditionally positive" in text(panel(card, "What holds instead").find("article"))


@pytest.mark.parametrize(
    ("repair", "title", "status"),
    [("t + t == 2*t", "Repair", "proved"), ("t + t == 3*t", "Proposed repair", "refuted")],
)
def test_a_repair_has_its_own_status(page, repair, title, status):
    report = kp.verify(text=f"claim slip: t + t == t\n  expect refuted\n  repair fix\nclaim fix: {repair}")
    assert statuses(panel(cards(page(report))[0], title)) == [status]
    assert "fix, which is not shown" in text(panel(cards(page(report["slip"]))[0], "Proposed repair"))


def test_an_unknown_claims_nothing(page):
    whole = page([kp.prove("sqrt(t)^2 == t"), kp.check_psd(lambda x, z: float(x @ z), 1, timeout=0.2)])
    assert statuses(whole) == ["unknown", "unknown"]
    assert "could not be shown that t≥0" in text(whole)
    assert "floating-point evidence, not a proof" in text(whole)


def test_a_surprise_is_counted_at_the_top(page):
    claims = ["claim a: t == t\n  expect refuted", "claim b: t == 2*t", "claim c: s == s", "claim d: 1 < 2"]
    summary = text(page(kp.verify(text="\n".join(claims))).find(".//nav"))
    assert "2 not as expected" in summary
    assert "a expected to be refuted" in summary


def test_shattering_shows_the_impossible_labeling(page):
    verdict = kp.shatters(SQUARE)
    table = cards(page(verdict))[0].find(".//table")
    assert [row[2].text == "+" for row in list(table.iter("tr"))[1:]] == [y > 0 for y in verdict.witness["labels"]]


def test_a_feature_map_and_a_certificate(page):
    phi, bounds = map(text, cards(page([kp.feature_map("dot(x,z)^2", 2), certificate()])))
    assert "sqrt(2) x_(1) x_(2)" in phi
    assert bounds.count("[0.3333333333333, 0.6666666666667]") == 2
    assert "KKT violation0.000101" in bounds
    assert "the moon is round" in bounds


def test_stored_records_keep_their_statuses(page):
    records = [*STORED, kp.realises(SQUARE, [1, 1, -1, -1]).to_dict(), kp.shatters(SQUARE, "exp(-norm(x-z))").to_dict()]
    assert [card.get("data-status") for card in cards(page(records))] == [record["status"] for record in records]


def test_a_record_shows_only_what_was_checked(page):
    record = kp.prove("t + t == 2*t").to_dict() | {"reading": ["Riemann"], "notes": ["Riemann"]}
    refuted = kp.check_psd("-norm(x - z)").to_dict()
    refuted["nearby"][0] |= {"definiteness": "psd"}
    whole = page([record, record | {"claim": "t + t == 3*t"}, refuted])
    assert statuses(whole) == ["proved", "rejected", "refuted"]
    assert "Riemann" not in text(whole)


def changed(value):
    """Copies of a record, each with one part replaced."""
    yield from (MARKUP + "\ud800", None, [MARKUP], {MARKUP: 1})
    if isinstance(value, list | dict):
        yield value[0] if isinstance(value, list) and value else {} if isinstance(value, list) else []
        for key in list(value) if isinstance(value, dict) else range(min(len(value), 1)):
            for other in changed(value[key]):
                whole = copy.copy(value)
                whole[key] = other
                yield whole


@pytest.mark.parametrize(
    "ask",
    [
        lambda: kp.prove("abs(t) == t", assume=["t > 0"]),
        lambda: kp.prove("t == 2*t"),
        lambda: kp.check_psd("c*x*z", 1, assume=["c > 0"]),
        lambda: kp.check_psd("x - z", 1),
        lambda: kp.shatters([0, 1, 2]),
        lambda: kp.realises([0, 1], [1, -1]),
    ],
)
def test_a_damaged_record_has_its_status_only_if_it_replays(ask):
    for record in changed(ask().to_dict() | {"id": "name"}):
        if isinstance(record, dict):
            html = fragment(record).encode().decode()
            assert re.search(r'article [^>]*status="(\w+)', html)[1] == (
                record["status"] if kp.replay(record) else "rejected"
            )
            assert "<script" not in html


def test_users_text_stays_text_and_the_page_needs_nothing(page):
    (result,) = kp.verify(text=f"claim a: t == 2*t\n  note See {MARKUP}")
    entry = replace(result.entry, file=MARKUP, options=result.entry.options | {"repair": MARKUP})
    verdict = replace(
        result.verdict, statement=(MARKUP, Sentence(Written(MARKUP))), explanation=(MARKUP,), notes=(MARKUP,)
    )
    record = {"version": 1, "id": MARKUP, "claim": MARKUP, "status": MARKUP}
    items = [replace(result, id=MARKUP, entry=entry), verdict, record, certificate(MARKUP, MARKUP)]
    for item in [*items, Heading(MARKUP), Listing(MARKUP)]:
        assert MARKUP in text(parsed(item._repr_html_() if hasattr(item, "_repr_html_") else fragment(item)))
    whole = page(items, title=MARKUP)
    assert whole.find(".//title").text == MARKUP
    assert not {name(element) for element in whole.iter()} & {"script", "img", "iframe", "object"}
    attributes = [pair for element in whole.iter() for pair in element.items()]
    assert all(value.startswith(("#", "data:")) for key, value in attributes if key in ("href", "src"))
    assert not any("alert" in value for _, value in attributes)
    assert not any(re.search(r"url\(|@import", style.text) for style in whole.iter("style"))


def test_marks_that_reorder_text_are_spelled_out(page):
    assert r"a\u202eb\x00" in text(page(Heading("a\u202eb\0")))


def test_a_notebook_gets_no_ids_and_no_styles_beyond_its_output():
    for item in (kp.prove("t == t"), kp.feature_map("x*z", 1), certificate(), ledger.verify("capacity")):
        (root,) = parsed(item._repr_html_())
        assert {"kp-report", "mathjax_ignore", "tex2jax_ignore"} == set(root.get("class").split())
        assert root.findall("article")
        assert not root.findall(".//*[@id]")
    css = re.sub(r"/\*.*?\*/|@media[^{]*{|:is\(.*?\)", "", root.find("style").text)
    selectors = [selector for group in re.findall(r"([^{}]+){", css) for selector in group.split(",")]
    assert {selector.split()[0] for selector in selectors} == {".kp-report"}


def test_huge_evidence_gives_a_small_page():
    proved, refuted = kp.prove("t == t"), kp.check_psd("-1", 1)
    leaf = Step("algebra", " + ".join(["t^2/3"] * 400) + " == t")
    deep = leaf
    for _ in range(98):
        deep = Step("each-part", leaf.claim, (deep, *[leaf] * 50))
    root = Step("assumptions", leaf.claim, (deep,), {"excluded": [], "example": {"values": {}}})
    points = points_grid([["7" * 2000] * 500] * 2000, {"Weight": dict.fromkeys(range(2000), "9" * 2000)})
    for verdict in (
        replace(proved, explanation=(explain.proof(root),), statement=("t + " * 10**6 + "t == t",)),
        replace(refuted, explanation=(points,)),
        replace(refuted, status="unknown", explanation=(Sentence(Written(leaf.claim)),) * 5000),
    ):
        html = verdict._repr_html_()
        assert len(html) < 1_000_000
        assert "characters left out" in html


@pytest.mark.parametrize("items", [[], "proved", 3, [None], [[b"x"]]])
def test_bad_items_leave_the_file_as_it_was(tmp_path, items):
    (tmp_path / "page.html").write_text("before")
    with pytest.raises(kp.InputError, match="a report"):
        write_report(tmp_path / "page.html", items)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_a_verdict_renders_without_the_numeric_libraries():
    code = "import sys, kernelproofs as kp; kp.prove('t == t')._repr_html_(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "numba", "matplotlib", "sympy"} & set(loaded)


def test_results_render_without_later_packages_and_load_jinja_only_then():
    code = """if True:
        import sys, kernelproofs as kp
        results = [kp.prove('t == t'), kp.check_psd('-norm(x - z)'), kp.feature_map('x*z', 1), kp.shatters([0, 1])]
        results.append(kp.verify(text='claim a: t == t'))
        assert all(map(str, results)) and 'jinja2' not in sys.modules
        assert all(result._repr_html_() for result in results) and 'kernelproofs.reports' not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_neighbour_from_a_worker_is_shown_only_if_it_replays(monkeypatch):
    honest = kp.check_psd("-norm(x - z)")
    (neighbour,) = honest.nearby
    wrong = replace(honest, nearby=(replace(neighbour, question={**neighbour.question, "definiteness": "psd"}),))
    monkeypatch.setattr("kernelproofs.cluster.workers", lambda: 2)
    monkeypatch.setattr("kernelproofs.cluster.answers", lambda *_: [honest, wrong])
    report = kp.verify(text="kernel a: -norm(x - z)\nkernel b: -norm(x - z)")
    assert statuses(parsed(report._repr_html_())) == ["refuted", "proved", "refuted"]
