"""Hermes without a screen."""
