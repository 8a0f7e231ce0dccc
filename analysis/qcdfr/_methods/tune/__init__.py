"""The search for better decoder settings, and the fresh measurement of its winner."""
