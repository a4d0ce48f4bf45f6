"""Which denominators vanish only on a thin set. A line is: denominator | declarations | assumptions | dim."""

import pytest

import kernelproofs as kp
from kernelproofs.checker.identity.goals import is_thin
from kernelproofs.formula.claim import read_claim
from kernelproofs.search.acceptance import objection
from tests.identities.cases import from_line

THIN = """
t - 1
s*t*(s - t)
t | | t >= 0
t - 1 | | 0 <= t <= 1
s - t | | s <= t
s + t | | s >= 0; t >= 0
t - 2000 | | t > 1000
t | | t^2 <= 1
t | | s + t == 1
s - t | | s + t == 1; s >= 0; t >= 0
t | | s == t^2
r - 1 | x | r == norm(x)^2
t + m | | m integer
1 - t^m | | m integer; m >= 1
t - n
t*y | | y integer; y != 0
abs(t) - 1 | | t > 0
abs(s) + t
sqrt(t) - 2 | | t > 0
sqrt(s^2 + t^2)
sqrt(1 + t^2) - 2
log(t) | | t > 0
log(t) - 1 | | t > 0
exp(t) - 1
2^t - 1
sin(t/2)
1 - tan(s)*tan(t) | | cos(s) != 0; cos(t) != 0
1 + 1/t | | t != 0
diff(t^3, t)
norm(x) | x
norm(x - z) | x z
norm(x)^2 - 1 | x
1 - dot(x, x) | x | norm(x) <= 1
dot(x, z) | x z
dot(x, z) - 1 | x z | dot(x, x) == 1
norm(w) | w x | dot(w, x) + b == 1
norm(w) | w x z | dot(w, x) + b == 1; dot(w, z) + b == -1
sum(x[i]) | x | x[i] >= 0
sum(x[i]) | x | x[i] >= 0 | 3
dot(x, z) | x z | x[i] >= 0; sum(x[i]) == 1; z[i] >= 0
x1 - x2 | x | | 2
dot(x, x)*dot(y, y) - dot(x, y)^2 | x y | | 2
dot(x, x)*dot(y, y) - dot(x, y)^2 | x y | n >= 2
dot(x, A*x) | x A:spd
det(A) | A:general
det(A) | A:general | | 20
det(A + B) | A:invertible B:invertible
det(A - B) | A:spd B:spd
det(I + A) | A:general | A == A^T
det(A - A^T) | A:general | | 2
det(A + u*v^T) | u v A:invertible
1 + dot(v, inv(A)*u) | u v A:invertible
det(sum(x[i]*x[i]^T, i, 1, 2)) | x[i] | | 2
sum(a[i], i, 1, m) | | m >= 1
sum(a[i], i, 1, m) | | m >= 1; 0 <= a[i] <= C
a[1] - a[2]
f(t) | f:scalar
k(x, x) + k(z, z) | x z k:scalar
"""
NOT_THIN = """
n - 1
m - 2 | | m integer
t*(m - 2) | | m integer
y | | y integer; 0 <= y <= 1
y | | 2*y integer
s - t | | s - t integer
a[1] | | a[i] integer
y | | y^2 == y
s | | s == abs(t) + t
t | | s == sqrt(t^2*(t - 1))
t | | m == 2*t; m integer
y | | y*(y - 1)*(y - 2) == 0
y | | y^2*(y - 1) >= 0
y | | y^2 <= 0
y | | sin(y) == 0
y | | sqrt(y^2*(y - 1)) < 5
y | | abs(sign(y*(y - 1))) < 1
s - t | | s <= t; t <= s
s - t | | s^2 == t^2
s - t | | abs(s) == abs(t)
s | | s*t == 0
t | | 0 <= t <= m; m integer
t | | 0 <= t <= n - 1
t | | m*t == 0; m integer
t^m - 1 | | m integer; m >= 0
sin(m*t) | | m integer
abs(t) + t
max(t, 0)
sqrt(t^2) - t
sqrt(t^2) - t | | t != 0
atan(t) + atan(1/t) - pi/2 | | t != 0
asin(sin(t)) - t
sqrt(t)
abs(det(A)) - det(A) | A:invertible
norm(x) - sum(x[i]) | x | x != 0
dot(x, x)*dot(y, y) - dot(x, y)^2 | x y
dot(x, x) - sum(x[i])^2 | x
dot(x, z) - 1 | x z | dot(x, x) == 1; dot(z, z) == 1
sum(x[i]) - 1 | x | dot(x, x) == 1
sum(x[i]^2) - 1 | x | x[i] >= 0; sum(x[i]) == 1
det(x*x^T) | x
det(x*x^T + y*y^T) | x y
det(x*x^T + y*y^T) | x y | n >= 2
det(A - A^T) | A:general
det(A - A^T) | A:general | n >= 2
det(A*B - B*A) | A:general B:general
det(A) | A:general | A*A == A
trace(A) - det(A) | A:general
det(sum(x[i]*x[i]^T, i, 1, N)) | x[i] | N >= 1 | 3
sum(a[i], i, 1, m) | | m >= 0
sum(t, i, 2, n)
sum(a[i], i, 1, m) - a[1] | | m >= 1
a[j] - a[k]
a[j] - a[1] | | j integer
f(m) - f(1) | f:scalar | m integer
f(abs(t)) - f(t) | f:scalar
f(s) - f(t) | f:scalar | s^2 == t^2
"""


def is_found_thin(line):
    _, text, context = from_line(f"? | {line}")
    claim = read_claim(f"{text} == 0", **context)
    return is_thin(claim.tree.args[0], claim.setting)


@pytest.mark.parametrize("line", THIN.strip().splitlines())
def test_a_thin_set_is_recognised(line):
    assert is_found_thin(line)


@pytest.mark.parametrize("line", NOT_THIN.strip().splitlines())
def test_a_set_with_an_open_part_is_not_thin(line):
    assert not is_found_thin(line)


def test_a_record_that_leaves_out_a_whole_number_is_rejected_with_the_reason():
    record = kp.prove("(m - 2)/(m - 2) == 1").to_dict()
    assert objection(record) is None
    record["assume"] = record["proof"]["data"]["given"] = ["m integer"]
    assert objection(record) == "m - 2 may vanish on more than a thin set"
