"""Calls the engine as a library, on NumPy arrays."""
