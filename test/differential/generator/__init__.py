"""Writes random C loops; docs/testing.md says how they are checked."""
