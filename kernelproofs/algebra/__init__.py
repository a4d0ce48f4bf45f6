"""Exact normal forms for scalars and for matrices of symbolic size.

The modules call one another, as the objects nest, so they import each other as modules.
Throughout, every atom and power in a normal form is defined wherever the `Facts` at hand hold.
"""

# Entering the cycle here loads each base class before its subclasses, whichever module is asked for.
from kernelproofs.algebra import conditions as conditions
