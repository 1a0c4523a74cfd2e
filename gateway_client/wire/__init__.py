"""Talking to a gateway: frames, transports and dialects."""
