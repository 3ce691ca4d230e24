"""Random edits, each compiled with -iclang and afresh."""
