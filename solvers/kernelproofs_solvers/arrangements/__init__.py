"""Counts the regions of a central hyperplane arrangement, exactly.

Everything here computes one polynomial of a list of nonzero vectors,

    Z(t) = sum over subsets S of (-1)^rank(S) (t - 1)^|S|.

Z(0) is the number of regions (Zaslavsky's theorem), and |Z(2)| is that number for the dual list, which
spans the null space. Merge parallel vectors into classes v_k of size s_k, and sort the subsets by their
last class. That gives deletion-restriction:

    Z = 1 + sum over k of (1 - t^s_k) Z(v_0, ..., v_(k-1) modulo v_k).

`configuration` takes this step in Python's integers, which plans long counts and finishes short ones.
`loop` is the compiled descent, and the only module that needs Numba.
"""
