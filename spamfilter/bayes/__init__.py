"""The formulas: no mail and no I/O. Plain arithmetic serves floats and arrays alike."""
