/* Makes a kernel a whole program for QEMU's mps2-an386: it reads n and prints run(n), over
 * semihosting. QEMU loads the data and starts with zeroed RAM. crates/xtask/src/bench/measure.rs has
 * the command that builds it.
 */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The checksum of n repetitions, which is never negative. */
__attribute__((noipa)) int run(int n);

enum { HOST_OPEN = 1, HOST_WRITE = 5, HOST_READ = 6, HOST_EXIT = 0x18, NORMAL_EXIT = 0x20026 };

static int host(int operation, const void *request)
{
    register int r0 __asm("r0") = operation;
    register const void *r1 __asm("r1") = request;
    __asm volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void reset(void)
{
    *(volatile uint32_t *)0xe000ed88 = 0xf00000; /* CPACR: switches the FPU on. */
    __asm volatile("dsb; isb");
    int input = host(HOST_OPEN, (int[]){ (int)":tt", 0, 3 });
    int output = host(HOST_OPEN, (int[]){ (int)":tt", 4, 3 });

    char text[16] = { 0 }, *end = text + sizeof text, *digit = text;
    int n = 0;
    host(HOST_READ, (int[]){ input, (int)text, sizeof text - 1 });
    while (*digit >= '0')
        n = n * 10 + *digit++ - '0';

    unsigned checksum = run(n);
    digit = end;
    *--digit = '\n';
    do
        *--digit = '0' + checksum % 10;
    while (checksum /= 10);
    host(HOST_WRITE, (int[]){ output, (int)digit, end - digit });
    host(HOST_EXIT, (void *)NORMAL_EXIT);
}

__attribute__((section(".vectors"), used)) void *const vectors[] = { (void *)0x20400000, reset };
