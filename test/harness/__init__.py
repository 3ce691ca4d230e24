"""What the benchmarks and the differential tests share."""
