//! Start-up, faults and the semihosting trap on Cortex-M, in instructions that the M0 has too.

use core::arch::{asm, global_asm, naked_asm};

use crate::semihosting::{EXIT, FAULT_EXIT, FAULT_TEXT, WRITE_TEXT};

// No interrupt is enabled and every fault escalates, so the table ends at the hard fault's entry.
global_asm!(
    ".section .entry, \"a\"",
    ".word __stack_top, {reset}, {fault}, {fault}",
    reset = sym reset,
    fault = sym fault,
);

/// Copies `.data`, and clears the `.bss` that follows it.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn reset() -> ! {
    naked_asm!(
        ".if {has_fpu}",
        "    ldr r0, =0xe000ed88", // CPACR
        "    ldr r1, =0x00f00000",
        "    str r1, [r0]",
        "    dsb",
        "    isb",
        ".endif",
        "    adr r0, 5f",
        "    ldm r0, {{r0-r3}}",
        "    b 2f",
        "1:  ldm r1!, {{r4}}",
        "    stm r0!, {{r4}}",
        "2:  cmp r0, r2",
        "    blo 1b",
        "    movs r4, #0",
        "    b 4f",
        "3:  stm r0!, {{r4}}",
        "4:  cmp r0, r3",
        "    blo 3b",
        "    bl {main}",
        "    .balign 4",
        "5:  .word __data_start, __data_load, __data_end, __bss_end",
        has_fpu = const cfg!(target_abi = "eabihf") as u8,
        main = sym crate::main,
    )
}

/// Reports a fault and ends the run. It uses no stack, which may be what overflowed.
#[unsafe(naked)]
pub extern "C" fn fault() -> ! {
    naked_asm!(
        "movs r0, #{write}",
        "ldr r1, ={text}",
        "bkpt #0xab",
        "movs r0, #{exit}",
        "ldr r1, ={status}",
        "bkpt #0xab",
        write = const WRITE_TEXT,
        text = sym FAULT_TEXT,
        exit = const EXIT,
        status = sym FAULT_EXIT,
    )
}

/// # Safety
/// `request` is what `operation` expects.
#[inline(always)]
pub unsafe fn semihost(mut operation: usize, request: *mut usize) -> usize {
    // SAFETY: the caller's promise. The emulator changes no register but r0.
    unsafe {
        asm!("bkpt #0xab", inout("r0") operation, in("r1") request, options(nostack, preserves_flags));
    }
    operation
}
