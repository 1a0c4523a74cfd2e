"""Timing hermes-dial from the outside, alone and beside the Ink UI of Hermes. See docs/benchmarks.md."""
