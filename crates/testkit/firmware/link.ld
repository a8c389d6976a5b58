/* Follows a MEMORY command that defines FLASH and RAM. The C stack lies below RAM's origin, where
   an overflow meets no data. */

ENTRY(reset)

SECTIONS
{
  .text : {
    KEEP(*(.entry))
    *(.text .text.*)
  } > FLASH

  .rodata : {
    *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.*)
    . = ALIGN(4);
  } > FLASH

  .data : ALIGN(4) {
    __data_start = .;
    *(.data .data.* .sdata .sdata.*)
    . = ALIGN(4);
    __data_end = .;
  } > RAM AT > FLASH
  __data_load = LOADADDR(.data);

  .bss (NOLOAD) : ALIGN(4) {
    *(.bss .bss.* .sbss .sbss.*)
    . = ALIGN(4);
    __bss_end = .;
  } > RAM AT > RAM

  /* The arena. Start-up leaves it as it is. */
  .noinit (NOLOAD) : {
    *(.noinit .noinit.*)
  } > RAM AT > RAM

  /DISCARD/ : {
    *(.ARM.exidx .ARM.exidx.* .ARM.extab .ARM.extab.* .eh_frame .eh_frame_hdr)
  }
}

__stack_top = ORIGIN(RAM);
