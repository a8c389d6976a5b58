static const wire_params_t wire_params[] = { { 9600 } };
