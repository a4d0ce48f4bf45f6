"""A kernel's matrix for each kind of input, and the loops that compute it."""
