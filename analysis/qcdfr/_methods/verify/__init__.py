"""Audits stored results: the files, a sample computed afresh, and the stored failures."""
