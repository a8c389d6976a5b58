/* As memory.ld, for the slots that follow the firmware. */
ASSERT(ADDR(.flash_writable) + SIZEOF(.flash_writable) <= _rom_start_addr + _rom_offset + _fw_rom_length,
       "error: the two slots for updates do not fit in this board's flash; lower OCAML_UPDATE_SIZE by half the bytes that overflow, or take fewer OCAML_UPDATE_FAMILIES");
