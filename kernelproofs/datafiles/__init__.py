"""Reads CSV, TSV and LIBSVM files, and turns their columns into features and targets."""
