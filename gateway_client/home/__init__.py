"""Hermes's installation and files, and ours beside them."""
