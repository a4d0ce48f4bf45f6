"""`functools.cached_property`, without the lock that it has in Python 3.11.

That lock is shared by all instances and held while the value is computed. Two threads deadlock when one holds it and
wants Arb's precision, and the other the reverse. A forked child may inherit it locked.
"""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: object, owner: type | None = None) -> object:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
