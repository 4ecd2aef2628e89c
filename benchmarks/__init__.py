"""Every published figure, beside its peer: `python -m benchmarks --help`."""
