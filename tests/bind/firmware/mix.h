#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int mix(int a, int b);
int8_t mix_small(uint8_t a, int16_t b, bool negate, uint32_t c, unsigned d);
static inline unsigned mix_inline(unsigned a) { return 2 * a; }
double mix_wide(float a, int64_t b);
bool mix_is_in_ram(const void *data, size_t len);
const char *mix_rest(const char *text, int *first);

/* The loops of main.ml. */
int mix_once(int turns);
int mix_twice(int turns);
