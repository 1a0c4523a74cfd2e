"""Views that know nothing of Hermes."""
