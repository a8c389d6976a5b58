#include <ctype.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "gate.h"
#include "ocaml_vm.h"

static _Atomic int _openings, _turns;
static void (*_cb)(void *, int16_t, float);

int gate_pass(const char *text, uint8_t *buf, size_t len, int *turn)
{
    int i = 0;

    for (*turn = ++_turns; _openings < *turn;) {
        usleep(200);
    }
    for (; text[i] && (size_t)i < len; i++) {
        buf[i] = toupper(text[i]);
    }
    return i;
}

void gate_open(void)
{
    _openings++;
}

int gate_ask(uint8_t channel, const char *question, uint8_t *buf, size_t len)
{
    return ocaml_vm_ask(channel, question, strlen(question), buf, len);
}

bool gate_post(uint8_t channel, const void *data, size_t len)
{
    return ocaml_vm_post_bytes(channel, data, len);
}

static void *_watch(void *arg)
{
    for (int i = 1; i <= 3; i++) {
        usleep(2000);
        _cb(arg, -i, i / 4.0f);
    }
    ocaml_vm_post(9, 77);
    return NULL;
}

void gate_watch(void (*cb)(void *arg, int16_t level, float share), void *arg)
{
    pthread_t thread;

    _cb = cb;
    pthread_create(&thread, NULL, _watch, arg);
    pthread_detach(thread);
}
