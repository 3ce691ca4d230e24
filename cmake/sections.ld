OVERWRITE_SECTIONS {
  .text.unlikely : { *(.text.unlikely .text.unlikely.* .text.split .text.split.*) }
  /* The hot functions start at a huge page, in memory and in the file. Without a
     profile, they are those that function-order.txt puts first. */
  .text : ALIGN(2M) { *(.text.hot .text.hot.*) *(.text .text.*) }
  /* The loader writes an address in libstdc++ into each of 11,000 type_info
     objects. Side by side they dirty a few pages, and not all of the section. */
  .data.rel.ro : { *(.data.rel.ro._ZTI*) *(.data.rel.ro .data.rel.ro.*) }
}
HIDDEN(BishengHotCode = ADDR(.text));
