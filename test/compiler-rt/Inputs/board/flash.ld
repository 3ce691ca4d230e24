/* An ordinary script, which knows nothing of __llvm_prf_cnts. */
MEMORY {
  flash (rx) : ORIGIN = __flash, LENGTH = 256K
  ram (rwx) : ORIGIN = __ram, LENGTH = 64K
}
ENTRY(_start)
SECTIONS {
  .text : {
    KEEP(*(.entry))
    *(.text .text.*)
    *(.rodata .rodata.* .srodata*)
  } > flash
  .data : {
    data_start = .;
    *(.data .data.* .sdata*)
    /* PROFILE */
    data_end = .;
  } > ram AT > flash
  data_source = LOADADDR(.data);
  .bss (NOLOAD) : {
    bss_start = .;
    *(.bss .bss.* .sbss*)
    bss_end = .;
  } > ram
  /DISCARD/ : { *(.ARM.exidx* .eh_frame) }
}
