"""Explanations as data, in `sentences` and `blocks`, and their renderers: `text`, `html` and `latex`."""
