"""Our patches to upstream's source, as docs/patches.md describes them."""
