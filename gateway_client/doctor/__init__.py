"""The doctor: gathering the evidence, and testing routes for real."""
