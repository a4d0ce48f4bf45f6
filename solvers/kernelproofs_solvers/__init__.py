"""The numeric side: arrays and a compiled kernel in, arrays out. Nothing here knows about formulas."""
