"""Our two themes. Textual's own can be chosen as well."""

from __future__ import annotations

from textual.theme import Theme

DARK = Theme(
    "dial",
    primary="#e0a458",
    secondary="#7aa2c7",
    accent="#e0a458",
    success="#8fbf7f",
    warning="#f08d49",
    error="#e5686f",
    foreground="#dcd9d2",
    background="#16171b",
    surface="#1e2026",
    panel="#282a32",
)
LIGHT = Theme(
    "dial-light",
    primary="#a2620f",
    secondary="#2f6690",
    accent="#a2620f",
    success="#3d7a35",
    warning="#c2500a",
    error="#b8313c",
    foreground="#2a2925",
    background="#faf8f3",
    surface="#f0ede5",
    panel="#e3dfd4",
    dark=False,
)
