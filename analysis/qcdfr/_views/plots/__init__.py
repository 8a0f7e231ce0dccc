"""Plots. Import them only where they are needed, because matplotlib is slow to load."""
