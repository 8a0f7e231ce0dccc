"""Records as text, pages and plots."""
