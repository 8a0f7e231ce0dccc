"""Why trials fail."""
