"""Erasing records, threads and owners."""
