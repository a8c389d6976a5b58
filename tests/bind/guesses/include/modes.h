typedef enum { WIRE_SLOW, WIRE_FAST } wire_mode_t;
