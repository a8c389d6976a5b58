/* The simulator can read this header, but build only some of what it declares. */
int half_alone(int x);
int half_on_bus(int x);
