/*
 * The trait of crates/bindings/src/network/tcp.rs, on lwIP's callbacks. Those run with lwIP's lock
 * held, and calls from the VM's thread take it.
 *
 * All of lwIP shares one small heap, so what arrives is copied out of it at once.
 */

#if defined(OCAML_VM_TCP) && defined(MODULE_LWIP)

#include <string.h>

#include "lwip/priv/tcp_priv.h"
#include "lwip/tcpip.h"
#include "ringbuffer.h"

#include "network.h"

/* How many connections may stay in each of lwIP's two lists after the program has closed them. */
#define MOST_CLOSED 4

typedef enum { FREE, UNACCEPTED, HELD } use_t;

typedef struct {
    /* There is none after a failure. */
    struct tcp_pcb *pcb;
    endpoint_t peer;
    use_t use;
    uint8_t condition;
    uint8_t listener;
    bool has_ended;
    /* lwIP had no memory for the last bytes. */
    bool is_starved;
    ringbuffer_t unread;
    char incoming[TCP_WND];
} connection_t;

static connection_t connections[CONNECTIONS];
static struct tcp_pcb *listeners[LISTENERS];

#define FOR_EACH(it) for (connection_t *it = connections; it < connections + CONNECTIONS; it++)

static void on_error(void *argument, err_t error)
{
    connection_t *it = argument;

    it->pcb = NULL;
    if (it->condition <= OPEN) {
        it->condition = error == ERR_ABRT ? TIMEOUT : it->condition == CONNECTING ? REFUSED : RESET;
    }
    if (it->use != HELD) {
        it->use = FREE;
    }
    ocaml_vm_wake();
}

static void break_off(connection_t *it, uint8_t failure)
{
    if (it->pcb) {
        it->condition = failure;
        /* It calls on_error. */
        tcp_abort(it->pcb);
    }
}

static err_t on_connected(void *argument, struct tcp_pcb *pcb, err_t error)
{
    (void)pcb, (void)error;
    ((connection_t *)argument)->condition = OPEN;
    ocaml_vm_wake();
    return ERR_OK;
}

/* The window is never more than the ring's free room. */
static err_t on_data(void *argument, struct tcp_pcb *pcb, struct pbuf *data, err_t error)
{
    connection_t *it = argument;

    (void)pcb, (void)error;
    if (!data) {
        it->has_ended = true;
    }
    else if (data->tot_len > ringbuffer_get_free(&it->unread)) {
        return ERR_MEM;
    }
    else {
        for (const struct pbuf *part = data; part; part = part->next) {
            ringbuffer_add(&it->unread, part->payload, part->len);
        }
        pbuf_free(data);
    }
    ocaml_vm_wake();
    return ERR_OK;
}

static err_t on_poll(void *argument, struct tcp_pcb *pcb)
{
    connection_t *it = argument;

    (void)pcb;
    if (it->is_starved) {
        it->is_starved = false;
        ocaml_vm_wake();
    }
    return ERR_OK;
}

static err_t on_acknowledged(void *argument, struct tcp_pcb *pcb, uint16_t length)
{
    (void)pcb, (void)length;
    ((connection_t *)argument)->is_starved = false;
    ocaml_vm_wake();
    return ERR_OK;
}

/* Drops the oldest of the closed connections, which lwIP keeps for minutes. */
static void trim(struct tcp_pcb *pcb)
{
    for (unsigned closed = 0; pcb;) {
        struct tcp_pcb *next = pcb->next;

        if (pcb->flags & TF_RXCLOSED && ++closed > MOST_CLOSED) {
            tcp_abort(pcb);
        }
        pcb = next;
    }
}

static connection_t *claim(use_t use)
{
    trim(tcp_tw_pcbs);
    trim(tcp_active_pcbs);
    FOR_EACH(it) {
        if (it->use == FREE) {
            memset(it, 0, offsetof(connection_t, incoming));
            it->use = use;
            ringbuffer_init(&it->unread, it->incoming, sizeof(it->incoming));
            return it;
        }
    }
    return NULL;
}

static void attach(connection_t *it, struct tcp_pcb *pcb)
{
    it->pcb = pcb;
    tcp_arg(pcb, it);
    tcp_err(pcb, on_error);
    tcp_recv(pcb, on_data);
    tcp_sent(pcb, on_acknowledged);
    tcp_poll(pcb, on_poll, 1);
    tcp_nagle_disable(pcb);
}

/* lwIP resets a client that this refuses. */
static err_t on_client(void *listener, struct tcp_pcb *pcb, err_t error)
{
    connection_t *it = error == ERR_OK ? claim(UNACCEPTED) : NULL;

    if (!it) {
        return ERR_MEM;
    }
    attach(it, pcb);
    it->listener = (uintptr_t)listener;
    it->peer = ocaml_vm_from_lwip(&pcb->remote_ip, pcb->remote_port);
    it->condition = OPEN;
    ocaml_vm_wake();
    return ERR_OK;
}

static void dial(connection_t *it)
{
    const ip_addr_t peer = ocaml_vm_to_lwip(&it->peer);
    struct tcp_pcb *pcb = tcp_new_ip_type(IP_GET_TYPE(&peer));

    if (!pcb) {
        it->condition = CONGESTED;
        return;
    }
    attach(it, pcb);
    const err_t error = tcp_connect(pcb, &peer, it->peer.port, on_connected);

    if (error != ERR_OK) {
        break_off(it, error == ERR_RTE ? OFFLINE : CONGESTED);
    }
    /* For lack of another, lwIP takes a source to which the peer could not answer. */
    else if (ip_addr_islinklocal(&pcb->local_ip) && !ip_addr_islinklocal(&peer)) {
        break_off(it, OFFLINE);
    }
}

int ocaml_vm_tcp_connect(const endpoint_t *to)
{
    LOCK_TCPIP_CORE();
    connection_t *it = claim(HELD);

    if (it) {
        it->peer = *to;
        dial(it);
    }
    UNLOCK_TCPIP_CORE();
    return it ? it - connections : -1;
}

int ocaml_vm_tcp_condition(size_t number)
{
    return connections[number].use == HELD ? connections[number].condition : -1;
}

void ocaml_vm_tcp_peer(size_t number, endpoint_t *peer)
{
    *peer = connections[number].peer;
}

bool ocaml_vm_tcp_is_readable(size_t number)
{
    return connections[number].has_ended || !ringbuffer_empty(&connections[number].unread);
}

bool ocaml_vm_tcp_is_writable(size_t number)
{
    const connection_t *it = &connections[number];

    LOCK_TCPIP_CORE();
    const bool is_writable = it->pcb && !it->is_starved && tcp_sndbuf(it->pcb) > 0;

    UNLOCK_TCPIP_CORE();
    return is_writable;
}

size_t ocaml_vm_tcp_receive(size_t number, uint8_t *room, size_t length)
{
    connection_t *it = &connections[number];

    LOCK_TCPIP_CORE();
    length = ringbuffer_get(&it->unread, (char *)room, length);
    if (it->pcb) {
        tcp_recved(it->pcb, length);
    }
    UNLOCK_TCPIP_CORE();
    return length;
}

size_t ocaml_vm_tcp_transmit(size_t number, const uint8_t *bytes, size_t length)
{
    connection_t *it = &connections[number];
    size_t taken = 0;

    LOCK_TCPIP_CORE();
    if (it->pcb) {
        length = LWIP_MIN(length, tcp_sndbuf(it->pcb));
        it->is_starved = tcp_write(it->pcb, bytes, length, TCP_WRITE_FLAG_COPY) != ERR_OK;
        taken = it->is_starved ? 0 : length;
        tcp_output(it->pcb);
    }
    UNLOCK_TCPIP_CORE();
    return taken;
}

void ocaml_vm_tcp_reset(size_t number)
{
    LOCK_TCPIP_CORE();
    break_off(&connections[number], RESET);
    UNLOCK_TCPIP_CORE();
}

void ocaml_vm_tcp_disconnect(size_t number)
{
    connection_t *it = &connections[number];

    LOCK_TCPIP_CORE();
    if (it->pcb) {
        tcp_err(it->pcb, NULL);
        tcp_recv(it->pcb, NULL);
        tcp_sent(it->pcb, NULL);
        tcp_poll(it->pcb, NULL, 0);
        if (tcp_close(it->pcb) != ERR_OK) {
            tcp_abort(it->pcb);
        }
    }
    it->use = FREE;
    UNLOCK_TCPIP_CORE();
}

bool ocaml_vm_tcp_is_delivering(void)
{
    bool is_delivering = false;

    LOCK_TCPIP_CORE();
    for (const struct tcp_pcb *pcb = tcp_active_pcbs; pcb; pcb = pcb->next) {
        is_delivering |= pcb->state >= ESTABLISHED && (pcb->unsent || pcb->unacked);
    }
    UNLOCK_TCPIP_CORE();
    return is_delivering;
}

bool ocaml_vm_tcp_listen(size_t listener, uint16_t port)
{
    LOCK_TCPIP_CORE();
    struct tcp_pcb *bound = tcp_new_ip_type(IPADDR_TYPE_ANY), *listening = NULL;

    if (bound) {
        /* Connections that have just ended on the port do not count as its users. */
        ip_set_option(bound, SOF_REUSEADDR);
        if (tcp_bind(bound, IP_ANY_TYPE, port) == ERR_OK) {
            listening = tcp_listen_with_backlog(bound, CONNECTIONS);
        }
        if (listening) {
            tcp_arg(listening, (void *)(uintptr_t)listener);
            tcp_accept(listening, on_client);
        }
        else {
            tcp_close(bound);
        }
    }
    listeners[listener] = listening;
    UNLOCK_TCPIP_CORE();
    return listening != NULL;
}

uint16_t ocaml_vm_tcp_listening_port(size_t listener)
{
    return listeners[listener] ? listeners[listener]->local_port : 0;
}

static connection_t *client_of(size_t listener)
{
    FOR_EACH(it) {
        if (it->use == UNACCEPTED && it->listener == listener) {
            return it;
        }
    }
    return NULL;
}

bool ocaml_vm_tcp_has_client(size_t listener)
{
    return client_of(listener) != NULL;
}

int ocaml_vm_tcp_accept(size_t listener)
{
    LOCK_TCPIP_CORE();
    connection_t *it = client_of(listener);

    if (it) {
        it->use = HELD;
    }
    UNLOCK_TCPIP_CORE();
    return it ? it - connections : -1;
}

void ocaml_vm_tcp_unlisten(size_t listener)
{
    LOCK_TCPIP_CORE();
    tcp_close(listeners[listener]);
    listeners[listener] = NULL;
    for (connection_t *it; (it = client_of(listener));) {
        break_off(it, RESET);
    }
    UNLOCK_TCPIP_CORE();
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_tcp_on_lwip;
#endif
