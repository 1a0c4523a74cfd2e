"""What the doctor concludes from a set-up and from the calls that background tasks made."""
