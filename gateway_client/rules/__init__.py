"""What Hermes's settings mean. Nothing here does IO."""
