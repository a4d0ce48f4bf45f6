"""How accurate SciPy's special functions are measured to be. Importing this does not load Numba."""

SPECIAL_ERROR = 1e-12
# Where the Bessel functions meet it. Past 1e15, below 1e-304 and at orders in the thousands they return wrong numbers
# without a warning.
MAX_BESSEL_ORDER = 100
MIN_BESSEL_ARGUMENT, MAX_BESSEL_ARGUMENT = 1e-290, 1e12
