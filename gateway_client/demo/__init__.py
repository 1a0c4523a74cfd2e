"""A scripted provider and an offline Hermes home, for the demo, the tests and the benchmarks."""
