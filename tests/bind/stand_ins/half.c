#include <caml/mlvalues.h>

#include "half.h"

int bus_send(int x);

int half_alone(int x) { return x / 2; }
int half_on_bus(int x) { return bus_send(x / 2); }
value portable_stub(value x) { return Val_int(Int_val(x) + 1); }
