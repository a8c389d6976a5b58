/* Stands for a header of RIOT: bind is told of this folder, and the simulator is not. */
typedef unsigned char bus_t;
