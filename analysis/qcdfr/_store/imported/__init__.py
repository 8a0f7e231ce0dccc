"""Counts made by other programs, kept beside ours and always marked as imported."""
