#include "mix.h"

int mix_once(int turns)
{
    int a = 0;

    for (int i = 1; i <= turns; i++) {
        a = mix(a, i);
    }
    return a;
}

int mix_twice(int turns)
{
    int a = 0, b = 0;

    for (int i = 1; i <= turns; i++) {
        a = mix(a, i);
        b = mix(b, a);
    }
    return b;
}
