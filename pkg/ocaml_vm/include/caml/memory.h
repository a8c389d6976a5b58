/* One header has all that externals use. */
#include "mlvalues.h"
