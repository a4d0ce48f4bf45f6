"""Reads CSV, TSV, Parquet and LIBSVM files, and turns their columns into features and targets."""
