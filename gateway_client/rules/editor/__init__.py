"""Changing YAML text while leaving every other byte of it alone."""
