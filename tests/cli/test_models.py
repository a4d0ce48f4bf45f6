"""fit, predict and certify, against scikit-learn on data that the test encodes itself."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.base import clone
from sklearn.datasets import dump_svmlight_file
from typer.testing import CliRunner

import kernelproofs as kp
from kernelproofs.cli.main import app

X = np.random.default_rng(0).normal(size=(40, 2)).round(2) * [1, 100]
COLOURS = np.array(["red", "green", "blue"])[np.arange(40) % 3]
SIGNS = (X[:, 0] + (COLOURS == "red") > 0.3).astype(int)
FRAME = pd.DataFrame({"a": X[:, 0], "colour": COLOURS, "b": X[:, 1], "y": np.array(["no", "yes"])[SIGNS]})
SCALED = (X - X.mean(0)) / X.std(0)
ENCODED = np.column_stack([SCALED[:, 0], COLOURS[:, None] == np.array(["blue", "green", "red"]), SCALED[:, 1]])
FIT = "fit d.csv --target y -o m"


@pytest.fixture(autouse=True)
def _in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(FRAME)


def write(frame, name="d.csv", **options):
    frame.to_csv(name, index=False, **options)


def run(command, status=0):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def predicted(file="d.csv"):
    return run(f"predict m {file}").stdout.splitlines()


def refusal(command):
    return run(command, 2).stderr


def test_the_model_is_scikit_learns_on_the_encoded_columns():
    summary = json.loads(run(f"{FIT} --scale -C 3 --gamma 1/2 --json").stdout)
    reference = svm.SVC(C=3, gamma=0.5, tol=1e-8).fit(ENCODED, FRAME.y)
    assert (summary["features"], summary["nominal"], summary["proved"]) == (5, {"colour": 3}, True)
    assert predicted() == json.loads(run("predict m d.csv --json").stdout) == reference.predict(ENCODED).tolist()
    model = kp.load("m")
    for data in (FRAME, FRAME[["b", "colour", "a"]], FRAME.to_dict("list"), FRAME.to_numpy()[:, :3]):
        assert model.decision_function(data) == pytest.approx(reference.decision_function(ENCODED), abs=1e-5)
    assert clone(model).fit(FRAME, FRAME.y).predict(FRAME).tolist() == predicted()
    assert model[0].get_feature_names_out()[:2].tolist() == ["a", "colour=blue"]
    kp.save(model, "again")
    assert Path("again").read_bytes() == Path("m").read_bytes()
    certificate = json.loads(run("certify m d.csv --json --report r.html").stdout)
    assert certificate["upper"] == pytest.approx(kp.certify(reference, ENCODED, FRAME.y).upper, rel=1e-4)
    assert "<html" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ("nusvc --nu 0.3 --balanced", kp.NuSVC(nu=0.3, class_weight="balanced")),
        ("svr --epsilon 0.2", kp.SVR(epsilon=0.2)),
        ("nusvr -C 2", kp.NuSVR(C=2)),
        ("oneclass --nu 0.2 --param gamma=0.01", kp.OneClassSVM(nu=0.2, gamma=0.01)),
        ("centroid --kernel linear", kp.KernelNearestCentroid(kernel="linear")),
        ("neighbors --neighbors 3", kp.KernelNeighborsClassifier(3)),
    ],
)
def test_each_estimator_gets_its_options(options, reference):
    write(FRAME.assign(y=SIGNS))
    run(f"{FIT} --ignore colour --no-scale --estimator {options}")
    assert list(map(float, predicted())) == reference.fit(X, SIGNS).predict(X).tolist()
    run("certify m d.csv", 0 if hasattr(reference, "support_") else 2)


@pytest.mark.parametrize(
    "labels", [("007", "7"), ("007", "NA"), ("NA", "None"), ("-1", "+1"), ("0.0", "1.0"), ("1a", "1b")]
)
def test_labels_are_spelled_as_in_the_file(labels):
    write(FRAME.assign(y=(y := np.array(labels)[SIGNS])))
    run(f"{FIT} --scale -C inf")
    assert predicted() == y.tolist()
    run("certify m d.csv")


def changed(column, value, row=3):
    frame = FRAME.astype(object)
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (changed("a", "oops"), "", "row 5: the column 'a' has 'oops', which is not a number"),
        (changed("a", ""), "", "row 5: the column 'a' is empty, which is a missing value"),
        (changed("colour", "Red"), "", "row 5: the column 'colour' has 'Red', but other rows have 'red'"),
        (changed("y", ""), "", "row 5: the column 'y' is empty, so the row has no target"),
        (FRAME.assign(y=[*SIGNS[1:], "x"]), "", "row 41: the column 'y' has 'x'"),
        (FRAME.assign(y=[*SIGNS[10:], *["NA"] * 10]), "", "row 32: the column 'y' has 'NA'"),
        (FRAME.assign(y=X[:, 0]), "", "looks continuous"),
        (FRAME.assign(y=np.arange(40) * 1000), "", "looks continuous"),
        (FRAME.assign(y=[f"{k} kg" for k in range(40)]), "", "not a number"),
        (FRAME.assign(name=[f"u{k}" for k in range(40)]), "", "40 categories in 40 rows"),
        (FRAME.set_axis(["a", "colour", "a", "y"], axis=1), "", "2 columns named 'a'"),
        (FRAME.drop(columns="y"), "", "no column 'y'; its columns are 'a', 'colour', 'b'"),
        (FRAME[["y"]], "", "no column to use"),
        (FRAME, "--ignore typo", "no column 'typo'"),
        (FRAME, "--gamma 1/", "takes a number"),
        (FRAME, "--nu 0.2", "--nu is not an option of --estimator svc"),
        (FRAME, "--kernel linear --gamma 2", "--gamma has no effect"),
        (FRAME, "--kernel dot(x,z)/l", "--param NAME=VALUE"),
        (FRAME, "--kernel sigmoid --scale --gamma 5", "--allow-indefinite"),
        (FRAME, "--gamma 1 --param gamma=2", "both --gamma and --param"),
        (FRAME, "--estimator svr", "regression needs numbers"),
        (FRAME, "--plot p.png", "exactly two features"),
        (FRAME, "-o ./d.csv", "would overwrite the data"),
        (FRAME, "-o no/m", "no folder"),
        (pd.DataFrame({"a": [5, 1, 1, 7], "y": list("pqpq")}), "-C inf", "rows 3 and 4 conflict"),
    ],
)
def test_fit_names_the_cause_and_writes_nothing(frame, options, cause):
    write(frame)
    before = Path("d.csv").read_bytes()
    assert cause in refusal(f"{FIT} {options}").replace("4 and 3", "3 and 4")
    assert ([path.name for path in Path().iterdir()], Path("d.csv").read_bytes()) == (["d.csv"], before)


def test_columns_are_matched_by_name():
    run(f"{FIT} --scale")
    write(FRAME.assign(note="x")[["note", "b", "note", "colour", "a"]].rename(columns=str.upper), "new.tsv", sep="\t")
    assert predicted("new.tsv") == predicted()
    write(FRAME.drop(columns="b"))
    assert "no column 'b'" in refusal("predict m d.csv")


def test_unseen_categories_and_missing_values_need_an_option():
    write(changed("a", "?"))
    run(f"{FIT} --fill-missing --no-scale")
    model = kp.load("m")
    assert model[0].transform(changed("a", None))[3, 0] == pytest.approx(np.delete(X[:, 0], 3).mean())
    write(changed("colour", "pink"))
    assert "row 5: the column 'colour' has 'pink'" in refusal("predict m d.csv")
    assert predicted("d.csv --allow-unseen")[3] == model[1].predict([[X[3, 0], 0, 0, 0, X[3, 1]]])[0]


def test_many_categories_are_sparse():
    write(pd.DataFrame({"id": range(200), "y": np.arange(200) % 2}))
    run(f"{FIT} --nominal id --kernel linear")
    assert kp.load("m")[0].transform({"id": [7, 8]}).nnz == 2
    assert predicted() == ["0", "1"] * 100


@pytest.mark.parametrize(
    "other", [FRAME[:30], FRAME[::-1], changed("b", 0.5), changed("y", "no" if SIGNS[3] else "yes")]
)
def test_certify_refuses_other_data(other):
    run(f"{FIT} --scale")
    write(other)
    assert "not the data that the model was fitted to" in refusal("certify m d.csv")


def test_a_model_from_python_reads_files():
    write(FRAME[["b", "y", "a"]])
    kp.save(model := kp.SVC().fit(FRAME[["a", "b"]], FRAME.y), "m")
    assert predicted() == model.predict(FRAME[["a", "b"]]).tolist()
    assert "--target" in refusal("certify m d.csv")
    assert run("certify m d.csv --target y").stderr == ""
    kp.save(model := kp.SVC().fit(X[:, ::-1], FRAME.y), "m")
    assert "no names for them" in refusal("predict m d.csv")
    assert predicted("d.csv --target y") == model.predict(X[:, ::-1]).tolist()


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_files_count_from_either_number(first):
    dump_svmlight_file(X, SIGNS, "d.libsvm", zero_based=not first)
    dump_svmlight_file(X, SIGNS, "other", zero_based=bool(first))
    run("fit d.libsvm --scale -o m")
    expected = svm.SVC(tol=1e-8).fit(X / X.std(0), SIGNS).predict(X / X.std(0))
    assert predicted("d.libsvm") == predicted(f"other --first-index {1 - first}") == list(map(str, expected))
    assert "--first-index" in refusal("predict m other")
    assert "LIBSVM" in refusal("predict m d.csv")
    run("certify m d.libsvm")


def test_a_libsvm_file_may_have_fewer_or_more_features():
    Path("train").write_text("+1 1:1 2:1\n-1 1:-1 3:1\n1 1:2\n+1 1:3")
    run("fit train --kernel linear -o m")
    Path("fewer").write_text("1:2\n1:-3\n")
    Path("more").write_text("0 1:2 9:100\n0 1:-3 4:1\n")
    assert predicted("fewer") == predicted("more") == ["+1", "-1"]


@pytest.mark.parametrize("kernel", ["rbf", "exp(-norm1(x-z))", "linear"])
@pytest.mark.parametrize("estimator", ["svr", "oneclass", "centroid", "neighbors"])
def test_a_feature_beyond_the_training_files_counts_as_if_it_were_0_there(kernel, estimator):
    dump_svmlight_file(np.column_stack([SCALED, 2 * SIGNS]), SIGNS, "more", zero_based=False)
    dump_svmlight_file(SCALED, SIGNS, "narrow", zero_based=False)
    Path("wide").write_text(Path("narrow").read_text().replace("\n", " 3:0\n"))
    options = f"--format libsvm --estimator {estimator} --kernel {kernel} --scale -o m" + " --gamma 1" * (
        kernel == "rbf"
    )
    found = []
    for file in ("narrow", "wide"):
        run(f"fit {file} {options}")
        found.append(np.array(predicted("more"), float))
    np.testing.assert_allclose(*found, atol=1e-6)


@pytest.mark.parametrize("kernel", ["dot(x,z)/n", "prod(2+x[i]*z[i])", "sum(l[i]*x[i]*z[i]) --param l=1,2"])
def test_more_features_are_refused_if_the_kernel_depends_on_their_number(kernel):
    dump_svmlight_file(np.column_stack([SCALED, SIGNS]), SIGNS, "more", zero_based=False)
    dump_svmlight_file(SCALED, SIGNS, "narrow", zero_based=False)
    run(f"fit narrow --kernel {kernel} -o m")
    assert "3 features and the model has 2" in refusal("predict m more")


def test_fit_draws_two_features():
    run(f"{FIT} --ignore colour --scale --plot p.svg")
    assert "<!-- b -->" in Path("p.svg").read_text(encoding="utf-8")  # the name of an axis


def test_a_picture_is_well_formed_whatever_a_label_holds():
    write(FRAME.replace("yes", "y\x1bs"))
    run(f"{FIT} --ignore colour --plot p.svg")
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("label", "printed"),
    [("a\nb", r"a\nb"), ("\x1b[2J", r"\x1b[2J"), ("a\u2028b\r", r"a\u2028b\r"), ("é\u200c\xa0\t\\", "é\u200c\xa0\t\\")],
)
def test_a_label_takes_one_line_and_commands_no_terminal(label, printed):
    kp.save(kp.SVC(C=np.inf, gamma=1).fit(FRAME[["a", "b"]], np.array(["no", label])[SIGNS]), "m")
    assert predicted() == [["no", printed][sign] for sign in SIGNS]
    assert json.loads(run("predict m d.csv --json").stdout) == [["no", label][sign] for sign in SIGNS]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Title\n\na,c\n1,0\n-1,0\n\n", None),
        ("a,c\n\n1,0\n-1,0\n", "row 2,"),
        ("a,c\n1,0\n \n\n-1,0\n", "rows 3 and 4,"),
    ],
)
def test_predict_says_where_its_lines_stop_matching_the_rows(text, rows):
    run(f"{FIT} --ignore colour --ignore b")
    Path("new.csv").write_text(text)
    result = run("predict m new.csv")
    assert result.stdout == "yes\nno\n"
    assert f"no data in {rows}" in result.stderr if rows else result.stderr == ""


def test_a_model_holds_no_path_and_nothing_of_an_ignored_column():
    write(FRAME.assign(name=[f"patient{k}" for k in range(40)]), "private.csv")
    run(f"fit {Path('private.csv').resolve()} --target y --ignore name -o m")
    assert [word for word in (b"patient", b"private", b"colour") if word in Path("m").read_bytes()] == [b"colour"]
