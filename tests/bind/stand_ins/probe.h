#pragma once

#include "bus.h"

#define PROBE_FAST 2

typedef struct { float low, high; } probe_limits_t;
typedef struct { bus_t bus; int mode; probe_limits_t limits; short gains[2]; } probe_params_t;
typedef struct { probe_params_t params; } probe_t;

int probe_init(probe_t *dev, const probe_params_t *params);
int probe_read(probe_t *dev, bus_t channel, short *level);
void probe_reset(probe_t *dev);
int probe_send(const char *name, const short *values, unsigned char count);
