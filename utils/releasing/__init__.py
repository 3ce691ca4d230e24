"""The steps of utils/release. docs/development/release.md describes them."""
