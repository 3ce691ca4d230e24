"""Generates programs of several files that share structures and arrays."""
