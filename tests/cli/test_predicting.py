"""What `predict` prints, what `certify` concludes, and the kinds of file that they take."""

import bz2
import gzip
import io
import json
import lzma
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_iris
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import kernelproofs as kp

SMALL = "a,b,y\n1,2,lo\n2,1,lo\n1,1,lo\n8,9,hi\n9,8,hi\n"
IRIS = load_iris(as_frame=True).frame.rename(columns={"target": "y"})
X = IRIS.drop(columns="y")


@pytest.fixture
def predict(command):
    def run(text, options="", fitting="", status=0):
        Path("d.csv").write_text(SMALL)
        Path("new.csv").write_text(text)
        command(f"fit d.csv --target y --no-score -o m {fitting}")
        return command(f"predict m new.csv {options}", status)

    return run


@pytest.mark.parametrize(
    ("text", "fitting"), [("a,b\n,\n9,9\n,\n1,1\n,\n\n", ""), ('a\n\n9\n""\n1\n""\n\n', "--ignore b")]
)
def test_a_row_of_empty_cells_has_its_line(predict, text, fitting):
    result = predict(text, fitting=fitting)
    assert (result.stdout, "rows 2, 4 and 6" in result.stderr) == ("\nhi\n\nlo\n\n", True)
    assert json.loads(predict(text, "--json", fitting).stdout) == [None, "hi", None, "lo", None]
    result = predict(text, fitting=f"{fitting} --fill-missing")
    middle = kp.load("m").predict({"a": [4.2], "b": [4.2]})[0]
    assert (result.stdout.split("\n"), result.stderr) == ([middle, "hi", middle, "lo", middle, ""], "")


def test_kept_columns_and_decision_values(predict):
    text = 'a,b,who\n1,1,007\n9,9,"Doe, J"\n,,\n2,2,=1+1\n8,8,-5\n'
    table = pd.read_csv(io.StringIO(predict(text, "--keep who --decision").stdout), dtype={"who": str}).dropna()
    assert table.who.tolist() == ["007", "Doe, J", "'=1+1", "-5"]
    assert table.prediction.tolist() == ["lo", "hi", "lo", "hi"]
    expected = kp.load("m").decision_function({"a": [1, 9, 2, 8], "b": [1, 9, 2, 8]})
    assert table.decision.tolist() == pytest.approx(expected)
    assert json.loads(predict(text, "--keep who --json").stdout)[3] == {"who": "=1+1", "prediction": "lo"}
    assert "no column 'typo'" in predict(text, "--keep typo", status=2).stderr
    assert "has none" in predict(text, "--decision", "--estimator neighbors", 2).stderr


def test_many_classes_have_a_decision_value_each(command):
    IRIS.to_csv("d.csv", index=False)
    kp.save(kp.SVC(decision_function_shape="ovo").fit(X, IRIS.y), "m")
    table = pd.read_csv(io.StringIO(command("predict m d.csv --decision").stdout))
    assert table.iloc[:, 1:].to_numpy() == pytest.approx(kp.SVC().fit(X, IRIS.y).decision_function(X))


@pytest.mark.parametrize(
    ("labels", "remark"),
    [
        (["lo", "HI", "lo", "lo"], "score on 4 rows with a target: accuracy 75.0%, against 75.0%"),
        (["lo", "hi", "", "?"], "score on 2 rows with a target: accuracy 100.0%, against 50.0%"),
        (["lo", "hi", "mid", "hi"], "accuracy 75.0%, against 50.0%"),
        (["0", "0", "0", "0"], "no score: the model has no class '0'"),
    ],
)
def test_the_score_goes_to_standard_error(predict, labels, remark):
    result = predict("a,b,y\n" + "".join(f"{a},{a},{y}\n" for a, y in zip([1, 9, 2, 8], labels, strict=True)))
    assert (result.stdout, remark in result.stderr) == ("lo\nhi\nlo\nhi\n", True)


def test_other_units_get_a_warning(predict):
    assert "most values of 'b'" in predict("a,b\n1,1000\n9,9000\n").stderr


@pytest.mark.parametrize("estimator", ["svc", "nusvc", "svr", "nusvr", "oneclass"])
def test_certify_holds_only_if_the_model_meets_its_tol(command, estimator):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 3)), columns=list("abc"))
    frame.assign(y=np.digitize(frame.a + frame.b**2, [1]) * 1e-4).to_csv("d.csv", index=False)
    fit = f"fit d.csv --target y --no-score --estimator {estimator} -o m"
    command(fit)
    assert json.loads(command("certify m d.csv --json").stdout)["meets_tol"]
    command(f"{fit} --max-iter 1")
    assert "does not meet its tol" in command("certify m d.csv --report r.html", 1).stdout


def test_certify_is_undecided_where_rounding_hides_the_answer(command):
    IRIS.to_csv("d.csv", index=False)
    command("fit d.csv --target y --tol 1e-17 --no-score -o m")
    assert "not shown to meet" in command("certify m d.csv", 3).stdout


def test_a_pipeline_from_python_reads_files(command):
    IRIS.iloc[:, ::-1].to_csv("d.csv", index=False)
    dump_svmlight_file(X, IRIS.y, "d.svm", zero_based=False)
    model = make_pipeline(MinMaxScaler(), "passthrough", StandardScaler(), kp.SVC()).set_output(transform="pandas")
    kp.save(model.fit(X, IRIS.y), "m")
    for file in ("d.csv --target y", "d.svm"):
        assert command(f"predict m {file}").stdout.split() == list(map(str, model.predict(X)))
        command(f"certify m {file}")


def test_only_a_model_is_replaced(command):
    Path("d.csv").write_text(SMALL)
    Path("test.csv").write_text(SMALL)
    assert "not a model" in command("fit d.csv --target y -o test.csv", 2).stderr
    assert Path("test.csv").read_text() == SMALL
    Path("m").touch()
    command("fit d.csv --target y -o m")
    command("fit d.csv --target y -o m")


@pytest.mark.parametrize(("ending", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(command, ending, library):
    for name, text, options in [("d.csv", SMALL, "--target y"), ("d.svm", "lo 1:1\n" * 3 + "hi 1:9\n" * 2, "")]:
        (path := Path(f"{name}.{ending}")).write_bytes(library.compress(text.encode()))
        command(f"fit {path} {options} --no-score -o m")
        assert command(f"predict m {path}").stdout.split() == ["lo"] * 3 + ["hi"] * 2
    for content in (path.read_bytes()[:-9], SMALL.encode()):
        path.write_bytes(content)
        assert "damaged, or not compressed" in command(f"predict m {path}", 2).stderr


def test_parquet_gives_the_model_that_csv_gives(command):
    frame = IRIS.assign(wide=X.iloc[:, 1] > 3, kind=pd.Categorical(np.array(["p", "q"])[IRIS.index % 2]))
    frame = frame.assign(tags=[[1, 2]] * 150).sample(frac=1, random_state=0)
    frame.iloc[3, 0] = np.nan
    frame.to_parquet("d.parquet")
    frame.to_csv("d.csv", index=False)
    found = []
    for file in ("d.csv", "d.parquet"):
        command(f"fit {file} --target y --fill-missing --ignore tags --no-score -o m")
        found += [command(f"predict m d.{ending} --decision").stdout for ending in ("csv", "parquet")]
    assert len(set(found)) == 1
    assert "'tags' holds list" in command("fit d.parquet --target y -o m", 2).stderr
    assert "row 4" in command("fit d.parquet --target y --ignore tags -o m", 2).stderr


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("d.xlsx", "PK", "is a workbook"),
        ("d.csv.zip", "PK", "is an archive"),
        ("d.parquet", SMALL, "cannot be read as Parquet"),
        ("d.svm", "1 0:1 1:4 2:1\n-1 0:2 1:1 2:9\n", "precomputed kernel"),
        ("d.svm", "1 0:? 1:4 2:1\n", "precomputed kernel"),
        ("d.svm", "1 1:1\n-1 99999999999:1\n", "row 2: an index is above the limit"),
        ("d.svm", "1\n-1\n", "no feature"),
    ],
)
def test_a_file_that_is_not_read_is_named(command, name, text, cause):
    Path(name).write_text(text)
    assert cause in command(f"fit {name} --target y -o m", 2).stderr


@pytest.mark.parametrize("labels", [("1", "01", "+1", "1.0", "1"), ("0.5", "0.50", ".5", "5e-1", "0.5")])
def test_libsvm_labels_are_numbers_and_rows_may_have_no_features(command, labels):
    Path("d.svm").write_text("".join(f"{label} 1:5\n-1\n" for label in labels))
    command("fit d.svm --estimator svc -o m")
    assert command("predict m d.svm").stdout.split() == [labels[0], "-1"] * 5
    command("certify m d.svm")
    for text, expected in [("-1\n-1 \n", ["-1", "-1"]), ("1:5\n\n1:5\n", [labels[0], "-1", labels[0]])]:
        Path("new.svm").write_text(text)
        assert command("predict m new.svm").stdout.split() == expected
