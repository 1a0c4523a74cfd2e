"""Screens, each loaded on first use."""
