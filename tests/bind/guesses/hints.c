#include "hints.h"

void sized_by_another(int width, uint8_t row[width]) { row[width - 1] = '!'; }
