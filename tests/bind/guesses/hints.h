/* Prototypes whose types alone do not say how far a pointer reaches. */

#include <stddef.h>
#include <stdint.h>

#include "include/modes.h"

typedef struct { int16_t x, y; } point_t;
typedef struct { int total; } counter_t;
typedef struct { size_t used; uint8_t bytes[]; } packet_t;
typedef struct { uint8_t *pixels; } strip_t;
typedef enum { FONT_SMALL, FONT_LARGE } font_size_t;

/* Safe */

int one_result(int n, int *out);
int counted_bytes(char *text, int n);
int bytes_and_result(uint8_t *buf, size_t len, size_t *written);
void add(counter_t *counter, int n);
void draw(const char *text, font_size_t size);
void set_mode(wire_mode_t mode);
void subscribe(void (*cb)(void *), void *arg);

/* Unsafe */

/** @param[out] out a vector of three */
void described(int16_t *out);
void undescribed(int16_t *data);
void serial_number(uint8_t *serial);
void length_first(size_t count, uint16_t *out);
void length_later(uint16_t *out, int channel, size_t len);
void sized_by_another(int width, uint8_t row[width]);
void two_factors(void *data, uint16_t blocksize, uint16_t nblocks);
void maybe_text(const char *s, int n);
void copy(uint32_t *dst, const uint8_t *from, int count);
int sum(const point_t *points, int n);
/** @param[out] fifo where they go */
void drain(counter_t *dev, point_t *fifo, uint8_t number);
void set_pixel(strip_t *strip, uint16_t index, uint8_t level);

/* Left out */

void receive(void (*cb)(void *), void *buf, size_t len);
