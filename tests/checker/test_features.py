"""A feature map's record replays only as it was made, and evaluation catches what the algebra lets through."""

import json
import math
import re
from functools import cache
from pathlib import Path

import pytest
from typer.testing import CliRunner

import kernelproofs as kp
from kernelproofs import migration
from kernelproofs.algebra import zero
from kernelproofs.checker.features import series
from kernelproofs.cli.main import app
from kernelproofs.search.acceptance import objection
from kernelproofs.search.map_size import require_small_record

MAPS = {
    "exact": ("(dot(x,z)+1)^2", 2, {}),
    "series": ("rbf", 2, {"order": 2, "params": {"gamma": 0.5}, "radius": 1}),
    "symbolic": ("sum(l[i]*x[i]*z[i]) + c", 2, {"assume": ["l[i] > 0", "c >= 2"]}),
    "symbolic series": ("(1-x*z)^(-a)", 1, {"order": 2, "assume": ["a > 0"]}),
    "sphere": ("exp(dot(x,z))", 2, {"order": 2, "domain": "sphere"}),
    "poles": ("1/(1-x*z)", 1, {"order": 2}),
    "whole factor": ("(2 + x + z + x*z)*exp(x*z)", 1, {"order": 2}),
    "per feature": ("exp(sum(x[i]*z[i]/l[i]))", 2, {"order": 1, "params": {"l": [2, 3]}}),
    "defined": ("f(x)*f(z)", 1, {"assume": ["f(t) = sin(t) + 1"]}),
}


@cache
def made(name):
    kernel, dim, options = MAPS[name]
    return json.loads(json.dumps(kp.feature_map(kernel, dim, **options).to_dict()))


def replay_command(record, folder, *options):
    (folder / "map.json").write_text(json.dumps(record))
    return CliRunner().invoke(app, ["replay", str(folder / "map.json"), *options], catch_exceptions=False)


@pytest.mark.parametrize("name", MAPS)
def test_a_map_replays_and_no_feature_may_change(name):
    record = made(name)
    *others, last = record["features"]
    assert objection(record) is None
    for features in (others, [*others, last, last], [*others, f"{last}*(1 + 10^(-30))"]):
        assert "do not multiply out" in objection({**record, "features": features})


@pytest.mark.parametrize(
    ("name", "changes", "reason"),
    [
        ("exact", {"kernel": "(dot(x,z)+2)^2"}, "do not multiply out"),
        ("exact", {"dim": 3}, "do not multiply out"),
        ("exact", {"order": 2}, "has no order"),
        ("exact", {"radius": "1"}, "has no radius"),
        ("exact", {"status": "refuted"}, "never refuted"),
        ("exact", {"kernel": "x1^2*z1^2", "features": ["x1*z1"]}, "of x alone"),
        ("exact", {"kernel": "-1", "features": ["sqrt(-1)"]}, "root|power|>"),
        ("exact", {"kernel": "1", "features": ["x1/x1"]}, "zero|!=|divi"),
        ("exact", {"kernel": "sqrt(1-x1)*sqrt(1-z1)", "features": ["sqrt(1-x1)"]}, "not defined on the domain"),
        ("exact", {"params": {"x": "1"}}, "no parameter"),
        ("exact", {"dim": "n"}, "dim is no number"),
        ("per feature", {"params": {"l": ["2", "3", "4"]}}, "each coordinate"),
        ("series", {"order": -1}, "out of range"),
        ("series", {"radius": "-1"}, "not positive"),
        ("series", {"order": 1}, "do not multiply out"),
        ("series", {"order": 3}, "do not multiply out"),
        ("series", {"order": None, "radius": None, "error_bound": 0}, "do not multiply out"),
        ("series", {"params": {"gamma": "1"}}, "do not multiply out"),
        ("series", {"radius": "101/100"}, "the error bound that holds"),
        ("series", {"radius": None}, "needs a radius"),
        ("series", {"error_bound": None}, "needs a radius"),
        ("series", {"error_bound": float("nan")}, "finite"),
        ("series", {"kernel": "exp(-gamma*norm(x-z)^2) + dot(x,z)^9"}, "the error bound that holds"),
        ("poles", {"radius": "1", "error_bound": 1e300}, "is inf"),
        ("sphere", {"radius": "1/2"}, "covers no nonzero point"),
        ("symbolic", {"assume": []}, "root|power|>"),
        ("symbolic", {"assume": ["l_1 > 0", "l_2 > 0", "c > 0", "d > 1", "d < 0"]}, "does not meet"),
        ("symbolic series", {"radius": "1/2", "error_bound": 1.0}, "has no error bound"),
    ],
)
def test_a_changed_record_is_rejected(name, changes, reason):
    assert re.search(reason, objection({**made(name), **changes}))


@pytest.mark.parametrize(("name", "changes"), [("exact", {"kernel": "(dot(x,z)+1)^10"}), ("series", {"order": 10})])
def test_a_record_of_a_vast_map_is_refused_by_counting(name, changes):
    require_small_record(made(name))
    with pytest.raises(kp.InputError, match="too large"):
        require_small_record({**made(name), "dim": 50, **changes})


def test_a_bound_may_be_raised_but_not_lowered():
    record = made("series")
    assert kp.replay({**record, "error_bound": 2 * record["error_bound"]})
    assert not kp.replay({**record, "error_bound": math.nextafter(record["error_bound"], 0)})


def test_the_command_replays_what_it_printed(tmp_path):
    printed = CliRunner().invoke(app, ["features", "exp(x*z)", "--dim", "1", "--order", "2", "--json"]).stdout
    result = replay_command(json.loads(printed), tmp_path, "--report", str(tmp_path / "page.html"))
    assert (result.exit_code, result.output) == (0, "exp(x*z): proved: replays\n")
    assert 'data-status="feature map"' in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert replay_command({**json.loads(printed), "error_bound": 0.1}, tmp_path).exit_code == 1


def test_maps_stored_without_a_version():
    exact, truncated, on_no_point = json.loads((Path(__file__).parents[1] / "stored/features-1.json").read_bytes())
    assert all(map(kp.replay, [exact, truncated, exact["proof"], truncated["proof"]]))
    assert "covers no nonzero point of the domain sphere" in str(migration.rejection(on_no_point))


@pytest.mark.parametrize("domain", ["real", "positive", "ball", "sphere", "binary"])
def test_evaluation_stops_a_bound_that_is_too_small(domain, monkeypatch, tmp_path):
    options = {"order": 2, "radius": 1, "domain": domain}
    record, true_bound = kp.feature_map("exp(dot(x,z))", 2, **options).to_dict(), series.error_bound
    monkeypatch.setattr(series, "error_bound", lambda *args: 0.99 * true_bound(*args))
    with pytest.raises(RuntimeError, match="bug report"):
        kp.feature_map("exp(dot(x,z))", 2, **options)
    result = replay_command({**record, "error_bound": 0.995 * record["error_bound"]}, tmp_path)
    assert (result.exit_code, "bug report" in result.output) == (4, True)


@pytest.mark.parametrize("name", ["exact", "symbolic", "defined"])
def test_evaluation_stops_wrong_features(name, monkeypatch):
    record = made(name)
    monkeypatch.setattr(zero, "is_zero", lambda *_: True)
    assert "bug report" in objection({**record, "features": [*record["features"], "10^(-20)"]})
