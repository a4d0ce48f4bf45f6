import os
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelproofs.datafiles import targets
from kernelproofs.datafiles.delimited import FileFormat, read_grid, read_table
from kernelproofs.datafiles.encoding import ColumnEncoder
from kernelproofs.datafiles.libsvm import read_rows
from kernelproofs.datafiles.text import read_text
from kernelproofs.errors import InputError

CLEAN = "net_gain,kind,y\n1.5,a b,p\n-2,c,q\n1250.25,a b,p\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
LIBSVM = "# a comment\n+1 1:0.5 3:2 # another\n\n-1\t2:-1e1\n007\n"


def read(text, **layout):
    table = read_table(text, "f", FileFormat(**layout), ["y"])
    labels, _ = targets.read_labels(table["y"], as_written=False, is_task_assumed=True)
    return ColumnEncoder(target="y").fit_transform(table).tolist(), labels.tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").strip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",a b", ', "a b"'),
        CLEAN.replace("\n", ",\n\n \n,,,\n"),
        CLEAN.replace("1250.25", '"1,250.25"').replace("-", "−"),
        CLEAN.replace("1.5", '"1,5"').replace("1250.25", '"1250,25"'),
        SEMICOLONS,
        SEMICOLONS.replace("net_gain", "gain, net").replace("1250", "1.250"),
        "sep=;\n" + SEMICOLONS.replace("1250", "1\u00a0250"),
        "Results for y, 2024;;\n\n" + SEMICOLONS,
        "y\n# one, two, three\n" + CLEAN.replace(",y", ",Y "),
        '"","net_gain","kind","y"\n"1",1.5,"a b","p"\n"2",-2,"c","q"\n"3",1250.25,"a b","p"\n',
        '"net_gain" "kind" "y"\n"1" 1.5 "a b" "p"\n"7" -2 "c \\"d\\"" "q"\n"x" 1250.25 "a b" "p"\n',
        '"net_gain" "kind" "y"\n1.5 "a b" "p"\n-2 "c" "q"\n1250.25 "a b" "p"\n',
        '"net_gain";"kind";"y"\n"1";1,5;"a b";"p"\n"2";-2;"c";"q"\n"3";1250,25;"a b";"p"\n',
        "net_gain\tkind\ty\n1\t1.5\ta b\tp\n2\t-2\tc\tq\n3\t1250.25\ta b\tp\n",
        CLEAN.replace("net_gain", '"gain\n(net, in $)"'),
        '"A title\non two lines"\n' + CLEAN.replace("kind", '"the\r\n""kind"""'),
    ],
)
def test_a_table_is_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "f").write_bytes(text.encode())
    assert read(read_text(tmp_path / "f")) == ([[1.5, 1, 0], [-2, 0, 1], [1250.25, 1, 0]], ["p", "q", "p"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n ,\n", "is empty"),
        ("a,y\n,\n", "no rows"),
        ("1,2\n3,4\n", "--no-header"),
        ("Title\n\n" + CLEAN + "\n \n4,c\n", "row 9: '4,c' has 2 cells"),
        ("Title\n\n" + CLEAN + "\n \nfour,c,q\n", "row 9: the column 'net_gain' has 'four'"),
        (CLEAN + "4,5,c,q\n", "row 5: .* 4 cells"),
        (CLEAN.replace(",q", ',"q'), "row 3: a quote is opened"),
        (CLEAN.replace(",c", ',"c'), "row 3"),
        ('a,n,y\n1,"x,p\n2,x,q\n3,"x,p\n4,x,q\n', "row 2: .* stray quote"),
        ('a,n,y\n\n0,x,q\n1,"x,p\n2,x,q\n\n3,x",p\n4,x,q\n', "row 4: .* stray quotes"),
        ('a,n,y\n1,"x,p\n2,x\nten,x,q\n3,x,q\n4,x",q\n', "row 2: .* stray quotes"),
        ('a,y,n\n1,p,"\n2,q,"\n3,q,x\n', "row 2: .* stray quotes"),
        ('y,"n\np,x"\nq,x\n', "row 1: .* stray quotes"),
        ('"a\nb",y\n1,p\nx,q\n2,q\n', "row 3: the column 'a b' has 'x'"),
        ("a,y\n1,5,p\n2,5,q\n", "row 2: .* 3 cells"),
        ("id\ty\n1\tp\tx\n2\tq\tx\n", "row 2: .* 3 cells"),
        ("a\ty\n1\tp\t\n2\tq\t\n", "row 2: .* 3 cells"),
        (CLEAN + CLEAN, "row 5: .* repeats the header"),
        ("1,c,q\n" + CLEAN, "row 1 above it is a full row"),
        ("k,n,y\na,1,1\nb,2,0\nTotal,3,1\n", "row 4: .* totals"),
        ("a;y\n1,234;p\n2;q\n", "row 2: .* --decimal"),
        ("a;b;y\n1.234;0,5;p\n2;1;q\n", "row 2: .* --decimal"),
        ("a;y\n1,5;p\n2.5;q\n", "row 2: .* one decimal mark"),
        *((f"a,y\n1{unit},p\n2{unit},q\n", "row 2: .* not a number") for unit in ("%", " kg", " €")),
        *((f"a,y\n{mark}1,p\n{mark}2,q\n", "row 2: .* not a number") for mark in ("$", "€\u00a0", "₹", "R$ ", "USD ")),
        ("a,y\n1.5,p\n2,q\n7,p\n" + "unknown,q\n" * 9, "row 5: .* 'unknown' .* not a number"),
        ("a y\n1 p\n2 q\n", "--delimiter"),
        ("a,y\n1,p\n1e999,q\n", "row 3: .* not finite"),
        ("a,y\n?,p\n?,q\n", "no values"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(("cell", "mark", "value"), [("1,234", ",", 1.234), ("1,234", ".", 1234), ("1.234", ",", 1234)])
def test_the_decimal_option_settles_a_doubt(cell, mark, value):
    assert read(f"a;y\n{cell};p\n2;q\n", decimal=mark)[0] == [[value], [2]]


@pytest.mark.parametrize("note", ["one\ntwo", "one, two\n\nthree", "Dear Al,\nwell, yes", 'a ""b""\nc'])
def test_a_cell_may_have_line_breaks(note):
    table = read_table(f'a,note,y\n1,"{note}",p\n\n2,"{note}",q\n', "f", FileFormat(), ["y"])
    assert (table["y"].text.to_pylist(), table.origin.rows.tolist()) == (["p", "q"], [2, 4])


def labels(texts, as_written=False):
    table = read_table("a,y\n" + "".join(f"1,{text}\n" for text in texts), "f", FileFormat(), ["y"])
    return targets.read_labels(table["y"], as_written=as_written, is_task_assumed=True)[0].tolist()


@pytest.mark.parametrize(
    "mark", ["NA", "?", "N/A", "nan", "NULL", "None", "-", ".", "#N/A", "#VALUE!", "<NA>", r"\N", "n.a.", "(blank)"]
)
@pytest.mark.parametrize("others", [["yes", "no"], ["cat", "dog"], ["1", "2"]])
def test_a_missing_label_is_no_class_unless_the_user_says_so(others, mark):
    with pytest.raises(InputError, match=r"row 42: .*--nominal"):
        labels(texts := [*others * 20, mark, mark])
    assert labels(texts, as_written=True) == texts


@pytest.mark.parametrize("texts", [["EU", "AS", "NA"], ["EMEA", "APAC", "NA"], ["Mild", "Severe", "None"]])
def test_such_a_word_is_a_class_among_its_like(texts):
    with pytest.warns(UserWarning, match="taken as a class"):
        assert labels(texts * 3) == texts * 3


def test_a_few_numbers_among_categories_are_categories():
    features, _ = read("a,y\n" + "x,p\nz,q\n" * 4 + "4WD,p\n2WD,q\n")
    assert np.sum(features, axis=0).tolist() == [1, 1, 4, 4]


def test_columns_without_a_header_are_numbered():
    table = read_table("5,a\n6,b\n", "f", FileFormat(header=False), ["2"])
    assert (table["2"].distinct[0], table.origin.rows.tolist()) == (["a", "b"], [1, 2])


def test_other_encodings_are_named_not_guessed(tmp_path):
    (tmp_path / "f").write_bytes("é".encode("cp1252"))
    assert read_text(tmp_path / "f", "cp1252") == "é"
    with pytest.raises(InputError, match="not UTF-8"):
        read_text(tmp_path / "f")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16"])
def test_a_byte_order_mark_is_no_part_of_a_name(tmp_path, encoding):
    (tmp_path / "f").write_bytes("\ufeffa,y".encode(encoding))
    assert read_text(tmp_path / "f", encoding) == "a,y"


@pytest.mark.skipif(os.name != "posix", reason="a pipe has no path")
def test_a_pipe_keeps_the_limit_too():
    out, into = os.pipe()
    with open(out, "rb"):
        with open(into, "wb") as pipe:
            pipe.write(b"1" * 101)
        with pytest.raises(InputError, match="longer than 100 bytes"):
            read_text(f"/dev/fd/{out}", max_bytes=100)


@given(st.lists(st.floats(-1e150, 1e150), min_size=1, max_size=5), st.sampled_from(".,"))
def test_numbers_are_read_exactly(values, mark):
    text = "a;y\n" + "".join(f"{value!r};p\n".replace(".", mark) for value in values)
    assert read(text, decimal=mark)[0] == [[value] for value in values]


@pytest.mark.parametrize("text", ["\n1,5;\n\n2;\n", "\n1,5\n;\n2", "\n1,5\t\n\n2", "\n 1.5 \n,\n2", "\n1.5,\n \n2"])
def test_a_grid_keeps_its_line_numbers(text):
    assert read_grid(text, "f") == {2: ["1.5"], 4: ["2"]}


def test_a_grid_has_the_tables_rule_for_decimal_marks():
    assert read_grid("1.200;1\n0,5;2\n", "f") == {1: ["1200", "1"], 2: ["0.5", "2"]}
    assert read_grid("1.200;1/3\n", "f") == {1: ["1.200", "1/3"]}
    for text in ("1.200;0,5\n3;2\n", "1,200;1\n"):
        with pytest.raises(InputError, match=r"row 1: .* between thousands"):
            read_grid(text, "f")


def test_libsvm_rows_keep_their_labels_and_lines():
    rows = read_rows(LIBSVM, "f")
    assert rows.features(1, 4).toarray().tolist() == [[0.5, 0, 2, 0], [0, -10, 0, 0], [0, 0, 0, 0]]
    assert (rows.labels.text.to_pylist(), rows.labels.origin.rows.tolist()) == (["+1", "-1", "007"], [2, 4, 5])


@pytest.mark.parametrize(
    "line", ["1 2:1 1:1", "1 1:x", "1 1:0,5", "1 1:nan", "1 -1:1", "1 999999999:1", "1,2 1:1", "1 7"]
)
def test_a_bad_libsvm_line_is_named(line):
    with pytest.raises(InputError, match="row 6"):
        read_rows(f"{LIBSVM}{line}\n1 1:1\n", "f")


def fuzz(seeds):
    """How many mutated files were read. Any error but InputError escapes."""
    pieces, count = [*",;\t \n\"'.:#-0y1e−é\x0b\x1c\x85\u2028", "", "nan", "qid:", "9" * 30, "1,234", "inf"], 0
    for draw in map(random.Random, seeds):
        text = list(draw.choice([CLEAN, SEMICOLONS, LIBSVM, "a,y\n1,0\n2,1\n", "y\n1\n"]))
        for _ in range(draw.randint(1, 4)):
            text[(place := draw.randrange(len(text) + 1)) : place + draw.choice([0, 1, 1, 5])] = draw.choice(pieces)
        with suppress(InputError):
            read_grid("".join(text), "f")
        with suppress(InputError):
            count += np.isfinite(read_rows("".join(text), "f").matrix.data).all()
        with suppress(InputError):
            count += np.isfinite(read("".join(text))[0]).all()
    return count


def test_only_clear_errors_come_from_mutated_files():
    assert fuzz(range(150)) > 10
