#include <stdint.h>

#define DIAL_MOST 300
#define DIAL_UNUSED 1

enum { DIAL_LEFT, DIAL_RIGHT };
typedef uint16_t dial_step_t;
typedef struct { int16_t angle; } dial_t;

static inline int dial_turn(dial_step_t by, const dial_t *dial) { return dial->angle + by; }
