"""Every key and slash command, as data."""
