#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Blocks until gate_open(), and then copies the text in capitals. */
int gate_pass(const char *text, uint8_t *buf, size_t len, int *turn);
void gate_open(void);

/* Gives the length of the answer, or the error. */
int gate_ask(uint8_t channel, const char *question, uint8_t *buf, size_t len);
bool gate_post(uint8_t channel, const void *data, size_t len);

/* Calls back three times from a new thread, and then posts an int. */
void gate_watch(void (*cb)(void *arg, int16_t level, float share), void *arg);
