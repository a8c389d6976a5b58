//! Start-up, faults and the semihosting trap on RISC-V.

use core::arch::naked_asm;

use crate::semihosting::{EXIT, FAULT_EXIT, FAULT_TEXT, WRITE_TEXT};

/// Copies `.data`, and clears the `.bss` that follows it.
#[unsafe(naked)]
#[unsafe(no_mangle)]
#[unsafe(link_section = ".entry")]
extern "C" fn reset() -> ! {
    naked_asm!(
        "    la sp, __stack_top",
        "    la a0, 5f",
        "    csrw mtvec, a0",
        "    la a0, __data_start",
        "    la a1, __data_load",
        "    la a2, __data_end",
        "    la a3, __bss_end",
        "    j 2f",
        "1:  lw a4, (a1)",
        "    sw a4, (a0)",
        "    addi a0, a0, 4",
        "    addi a1, a1, 4",
        "2:  bltu a0, a2, 1b",
        "    j 4f",
        "3:  sw zero, (a0)",
        "    addi a0, a0, 4",
        "4:  bltu a0, a3, 3b",
        "    call {main}",
        "    .balign 4",
        "5:  tail {fault}",
        main = sym crate::main,
        fault = sym fault,
    )
}

/// Reports a fault and ends the run. It uses no stack, which may be what overflowed.
#[unsafe(naked)]
pub extern "C" fn fault() -> ! {
    naked_asm!(
        "li a0, {write}",
        "la a1, {text}",
        "call {semihost}",
        "li a0, {exit}",
        "la a1, {status}",
        "call {semihost}",
        write = const WRITE_TEXT,
        text = sym FAULT_TEXT,
        exit = const EXIT,
        status = sym FAULT_EXIT,
        semihost = sym semihost,
    )
}

/// The emulator recognises these three instructions when they are uncompressed and on one page.
///
/// # Safety
/// `request` is what `operation` expects.
#[unsafe(naked)]
pub unsafe extern "C" fn semihost(operation: usize, request: *mut usize) -> usize {
    naked_asm!(
        ".balign 16",
        ".option push",
        ".option norvc",
        "slli zero, zero, 0x1f",
        "ebreak",
        "srai zero, zero, 7",
        ".option pop",
        "ret",
    )
}
