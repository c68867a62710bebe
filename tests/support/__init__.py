"""What the tests, the fault trial and the benchmarks share."""
