/* One declaration for each way in which a value crosses. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TALLY_MOST      (1 << 4)    /**< a comment with "quotes, {braces| and (* this */
#define TALLY_LEAST     -3
#define TALLY_MASK      0xf0000000u
#define TALLY_HUGE      0x123456789aLL
#define TALLY_NAME      "tally"
#define TALLY_TWICE(x)  (2 * (x))

typedef enum { TALLY_RED = 1, TALLY_GREEN, TALLY_BLUE } tally_colour_t;
enum tally_flags { TALLY_LOUD = 1, TALLY_FAST = 4 };

typedef struct {
    int16_t x, y;
    float weight;
} tally_point_t;

typedef struct tally {
    uint8_t step;
    unsigned small : 3;
    tally_point_t corner;
    struct { bool is_on; } state;
    const struct tally *next;
    int64_t total;
} tally_t;

typedef struct {
    uint8_t used;
    uint16_t history[3];
    void (*hook)(void);
} tally_log_t;

extern const tally_t tally_constant;
extern int tally_calls;

static inline bool tally_not(bool x) { return !x; }
static inline float tally_half(float x) { return x / 2; }
static inline double tally_scale(double x, int8_t by) { return x * by; }
static inline uint8_t tally_u8(uint8_t x) { return x; }
static inline int8_t tally_i8(int8_t x) { return x; }
static inline uint16_t tally_u16(uint16_t x) { return x; }
static inline int16_t tally_i16(int16_t x) { return x; }
static inline char tally_char(char x) { return x; }
static inline unsigned tally_unsigned(unsigned x) { return 2 * x; }
static inline size_t tally_size(size_t x) { return x - 1; }
static inline tally_colour_t tally_colour(tally_colour_t x) { return x; }
static inline int tally_flags(enum tally_flags x) { return x; }
static inline int32_t tally_i32(int32_t x) { return x - 1; }
static inline uint32_t tally_u32(uint32_t x) { return x / 2 + 0x80000000u; }
static inline int64_t tally_i64(int64_t x) { return x - 1; }
static inline uint64_t tally_u64(uint64_t x) { return x / 2; }
static inline int val(int a, int b, int c, int d, int e, int f, int g) { return a - b + c - d + e - f + g; }

int tally_twice(int x);
const char *tally_skip(const char *text, int by);
unsigned tally_sum(const uint8_t *data, uint8_t len);
void tally_fill(void *buf, size_t len, uint8_t first);
int tally_sum16(const int16_t *values, size_t count);
int tally_key(const uint8_t key[4]);
void tally_spill(uint8_t *buf);
bool tally_is_writable(const void *data, size_t len);

/**
 * @brief Divides, and says whether it could.
 * @param[in] divisor must not be zero
 */
int tally_divide(int dividend, int divisor, int *quotient, int16_t *rest);

/** @param[in,out] level is doubled */
void tally_double(uint32_t *level);

void tally_init(tally_t *it);
int64_t tally_bump(void);
tally_t *tally_current(void);
tally_point_t tally_flip(tally_point_t point);

/** @param[out] corner where it is */
void tally_locate(const tally_t *it, tally_point_t *corner);

void tally_log(const char *format, ...);
void tally_sort(int (*compare)(int, int));
