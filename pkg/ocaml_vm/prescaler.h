/* How a chip divides a clock. crates/bindings/src/prescaler.rs has its twin, and explains it. */

#pragma once

#include <stdint.h>

typedef struct {
    uint32_t clock_hz;
    uint32_t whole;
    uint32_t powers;
} prescaler_t;
