#include "mix.h"

int mix(int a, int b) { return a + b; }
double mix_wide(float a, int64_t b) { return a + (double)(int32_t)(b >> 32); }
const char *mix_rest(const char *text, int *first) { return *first = *text, text + 1; }
bool mix_is_in_ram(const void *data, size_t len) { return len > 0 && (uintptr_t)data >= 0x20000000; }

int8_t mix_small(uint8_t a, int16_t b, bool negate, uint32_t c, unsigned d)
{
    return (negate ? -1 : 1) * (a + b + (c >> 31) + d);
}
