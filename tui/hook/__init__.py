"""The hook that makes `hermes --tui` open hermes-dial: a folder that poses as a prebuilt UI, and a line in .env."""
