/*
 * On `native` an interrupt is a signal, which RIOT leaves by a routine that runs on the stack of the
 * interrupted thread. On x86-64 that routine overwrites the 128 bytes that a function may use below
 * its stack pointer, and does not save the floating-point and vector registers. The linker sends
 * RIOT here first, to guard both.
 */

#if defined(CPU_NATIVE) && defined(__x86_64__) && defined(__linux__)

/* The mask 0xe7 is the x87, SSE, AVX and AVX-512 registers, which take 2,688 bytes. */
__asm__(
    ".pushsection .text\n"
    ".globl __wrap__native_sig_leave_tramp\n"
    "__wrap__native_sig_leave_tramp:\n"
    "    lea -128(%rsp), %rsp\n"
    "    pushq _native_user_fptr(%rip)\n"
    "    pushfq\n"
    "    push %rax\n"
    "    push %rdx\n"
    "    push %rbp\n"
    "    mov %rsp, %rbp\n"
    "    sub $2688, %rsp\n"
    "    and $-64, %rsp\n"
    /* The header of the area must be clear. */
    "    .irp offset, 512, 520, 528, 536, 544, 552, 560, 568\n"
    "    movq $0, \\offset(%rsp)\n"
    "    .endr\n"
    "    mov $0xe7, %eax\n"
    "    xor %edx, %edx\n"
    "    xsave64 (%rsp)\n"
    /* RIOT's routine goes back to this address, with the integer registers as they are now. It
     * pushes 17 words, so one more aligns the stack for its calls. */
    "    lea 1f(%rip), %rdx\n"
    "    mov %rdx, _native_user_fptr(%rip)\n"
    "    push %rdx\n"
    "    jmp __real__native_sig_leave_tramp\n"
    "1:  pop %rdx\n"
    "    xor %edx, %edx\n"
    "    xrstor64 (%rsp)\n"
    "    leave\n"
    "    pop %rdx\n"
    "    pop %rax\n"
    "    popfq\n"
    "    ret $128\n"
    ".popsection\n");

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_native_interrupts;
#endif
