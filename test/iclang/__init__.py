"""The tests and the benchmark of IClang."""
