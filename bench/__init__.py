"""Benchmarks: saddlefield beside its peers, in one run, as one table of ratios."""
