/* Says which setting to change, where the linker alone would only report an overflow. */
ASSERT(ADDR(.noinit) + SIZEOF(.noinit) <= ORIGIN(ram) + LENGTH(ram),
       "error: OCAML_MEMORY does not fit in this board's RAM; lower it by the bytes that overflow");
