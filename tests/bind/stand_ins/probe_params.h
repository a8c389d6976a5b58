#include "probe.h"

static const probe_params_t probe_params[] = { { .mode = PROBE_FAST, .limits = { 0.5, 4 }, .bus = 3 } };
