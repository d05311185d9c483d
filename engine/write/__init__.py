"""Storing messages, facts and corrections."""
