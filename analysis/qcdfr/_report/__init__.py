"""Turns stored counts into the rows of a report, and selects among them."""
