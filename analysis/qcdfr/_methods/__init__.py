"""What each command computes. A method checks its arguments, and returns records."""
