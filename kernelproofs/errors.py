"""The errors that bad input raises. Each is a `ValueError`."""

from __future__ import annotations

_EXCERPT = 36  # characters shown on each side of the place


class InputError(ValueError):
    """An argument, file or data set that cannot be used."""


class FormulaError(InputError):
    """A formula that cannot be read. Prints the formula with a mark under the place."""

    def __init__(self, reason: str, position: int | None = None, text: str | None = None) -> None:
        super().__init__(reason, position, text)
        self.reason, self.position, self.text = reason, position, text

    def within(self, text: str) -> FormulaError:
        """This error, pointing into `text` unless it already has a text of its own."""
        return self if self.text is not None else FormulaError(self.reason, self.position, text)

    def in_its_line(self) -> FormulaError:
        """This error, pointing into just the line of a longer text that holds the place."""
        if self.text is None or self.position is None:
            return self
        start = self.text.rfind("\n", 0, self.position) + 1
        return FormulaError(self.reason, self.position - start, self.text[start:].partition("\n")[0])

    def __str__(self) -> str:
        if self.text is None or self.position is None:
            return self.reason
        start, end = max(0, self.position - _EXCERPT), self.position + _EXCERPT
        before = ("..." if start else "") + self.text[start : self.position]
        after = self.text[self.position : end] + ("..." if end < len(self.text) else "")
        excerpt = "".join(c if c.isprintable() else " " for c in before + after)
        return f"{self.reason} (column {self.position + 1})\n    {excerpt}\n    {' ' * len(before)}^"
