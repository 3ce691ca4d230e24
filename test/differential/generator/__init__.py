"""Writes random C loops; docs/development/testing.md says how they are checked."""
