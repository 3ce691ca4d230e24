"""The tests that compare programs built by our compiler and by stock clang."""
