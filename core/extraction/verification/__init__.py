"""The checks behind `verify.unsupported`."""
