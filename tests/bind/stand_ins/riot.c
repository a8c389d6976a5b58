#include "bus.h"
#include <caml/mlvalues.h>

int bus_send(int x) { return x; }
value board_stub(value x) { return x; }
