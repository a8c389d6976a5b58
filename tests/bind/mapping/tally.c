#include <unistd.h>

#include "tally.h"

const tally_t tally_constant = { .step = 9 };
int tally_calls;
static tally_t *_current;

int tally_twice(int x) { return tally_calls++, 2 * x; }
const char *tally_skip(const char *text, int by) { return by < 0 ? NULL : text + by; }
int tally_key(const uint8_t key[4]) { return key[3]; }
void tally_spill(uint8_t *buf) { if (buf) { buf[1] = '!'; } }
void tally_double(uint32_t *level) { *level *= 2; }
void tally_init(tally_t *it) { _current = it; }
int64_t tally_bump(void) { return _current->total += _current->step; }
tally_t *tally_current(void) { return _current; }
tally_point_t tally_flip(tally_point_t it) { return (tally_point_t){ it.y, it.x, -it.weight }; }
void tally_locate(const tally_t *it, tally_point_t *corner) { *corner = it->corner; }

unsigned tally_sum(const uint8_t *data, uint8_t len)
{
    return len ? data[0] + tally_sum(data + 1, len - 1) : 0;
}

int tally_sum16(const int16_t *values, size_t count)
{
    return count ? values[0] + tally_sum16(values + 1, count - 1) : 0;
}

void tally_fill(void *buf, size_t len, uint8_t first)
{
    for (size_t i = 0; i < len; i++) {
        ((uint8_t *)buf)[i] = first + i;
    }
}

int tally_divide(int dividend, int divisor, int *quotient, int16_t *rest)
{
    *quotient = divisor == 1 ? 4 * dividend : dividend / divisor;
    *rest = dividend % divisor;
    return 0;
}

/* The simulator's flash is read-only, so the kernel refuses to put the same bytes back there. */
bool tally_is_writable(const void *data, size_t len)
{
    int ends[2];
    bool is_writable = pipe(ends) == 0 && write(ends[1], data, len) > 0 && read(ends[0], (void *)data, len) > 0;

    close(ends[0]);
    close(ends[1]);
    return is_writable;
}
