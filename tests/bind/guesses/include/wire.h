typedef struct { int speed; } wire_params_t;
