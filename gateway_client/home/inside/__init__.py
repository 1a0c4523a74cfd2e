"""Scripts that run in Hermes's interpreter, not ours. Each prints one line of JSON and imports nothing of ours."""
