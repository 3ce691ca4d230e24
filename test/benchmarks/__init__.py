"""The benchmarks behind utils/bench; docs/benchmarks.md has the method."""
