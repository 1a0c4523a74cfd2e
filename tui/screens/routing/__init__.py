"""The routing table, and the screens that edit its rows."""
