"""Our patches to upstream's source, as docs/development/patches.md describes them."""
