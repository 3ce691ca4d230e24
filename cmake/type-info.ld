/* The loader writes an address in libstdc++ into each of 11,000 type_info
   objects. Side by side they dirty a few pages, and not all of the section. */
OVERWRITE_SECTIONS {
  .data.rel.ro : { *(.data.rel.ro._ZTI*) *(.data.rel.ro .data.rel.ro.*) }
}
