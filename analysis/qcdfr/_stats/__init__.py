"""Statistics on plain numbers: intervals for a rate, and tests of two rates."""
