"""The public functions. Each calls one method, and returns its records as a DataFrame."""
