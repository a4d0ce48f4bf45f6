"""Checks records about the labelings that a kernel realises.

A labeling y of points p_i is realised if some f(x) = sum a_j k(x, p_j) + b has y_i f(p_i) > 0 for every i.
Without a bias, b is 0. A set is shattered if every labeling is realised.
Where the formula is singular, a record holds provided that the singularity is removable; the checker
rejects it if any of the paths that it tries shows otherwise.
"""
