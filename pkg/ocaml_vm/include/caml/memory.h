/* One header has all but custom blocks and bigarrays. */
#include "mlvalues.h"
