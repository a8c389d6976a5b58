/*
 * The trait of crates/bindings/src/network/tcp.rs, on the state machine of GNRC's TCP.
 *
 * GNRC's own calls wait, a close for a minute, so this drives the machine itself. The linker sends
 * the events of GNRC's thread through here too. Calls from the VM's thread run at that thread's
 * priority, so neither interrupts the other.
 */

#if defined(OCAML_VM_TCP) && defined(MODULE_GNRC_TCP)

#include <string.h>

#include "net/gnrc.h"
#include "net/gnrc/tcp.h"
#include "net/tcp.h"
#include "random.h"

#include "../net/gnrc/transport_layer/tcp/include/gnrc_tcp_common.h"
#include "../net/gnrc/transport_layer/tcp/include/gnrc_tcp_eventloop.h"
#include "../net/gnrc/transport_layer/tcp/include/gnrc_tcp_fsm.h"
#include "../net/gnrc/transport_layer/tcp/include/gnrc_tcp_pkt.h"

#include "network.h"

/* GNRC would repeat a segment for ever. The pauses double from 1 s to 60 s. */
#define MOST_REPETITIONS 7
#define MOST_REPETITIONS_FOR_CLIENT 3
/* A connection that cannot send, or is closing, is looked at this often. */
#define TICK_MS 2000
#define CLOSING_TICKS 90
#define LEAST_MSS 64

typedef enum { FREE, UNACCEPTED, HELD, CLOSING } use_t;

typedef struct {
    gnrc_tcp_tcb_t tcb;
    use_t use;
    uint8_t condition;
    uint8_t listener;
    uint8_t ticks;
    bool is_ticking;
    bool has_ended;
    /* The packet buffer had no room for the last segment. */
    bool is_starved;
    /* GNRC's own buffers are taken back at a reset, with whatever is unread. */
    char incoming[GNRC_TCP_RCV_BUF_SIZE];
} connection_t;

static connection_t connections[CONNECTIONS];
/* These stay in the state LISTEN. Each client is passed to a connection. */
static gnrc_tcp_tcb_t listeners[LISTENERS];

#define FOR_EACH(it) for (connection_t *it = connections; it < connections + CONNECTIONS; it++)

int __real__gnrc_tcp_fsm(gnrc_tcp_tcb_t *, _gnrc_tcp_fsm_event_t, gnrc_pktsnip_t *, void *, size_t);

static void tell(gnrc_tcp_tcb_t *tcb, _gnrc_tcp_fsm_event_t event)
{
    __real__gnrc_tcp_fsm(tcb, event, NULL, NULL, 0);
}

static uint8_t take_turn(void)
{
    const uint8_t priority = thread_get_priority(thread_get_active());

    sched_change_priority(thread_get_active(), TCP_EVENTLOOP_PRIO);
    return priority;
}

static void end_turn(uint8_t priority)
{
    sched_change_priority(thread_get_active(), priority);
}

static bool is_established(const connection_t *it)
{
    return it->tcb.state == FSM_STATE_ESTABLISHED || it->tcb.state == FSM_STATE_CLOSE_WAIT;
}

/* Sends a reset if the peer needs one. A connection that the program holds keeps the failure. */
static void end(connection_t *it, uint8_t failure)
{
    if (it->tcb.state != FSM_STATE_CLOSED) {
        tell(&it->tcb, FSM_EVENT_CALL_ABORT);
    }
    _gnrc_tcp_eventloop_unsched(&it->tcb.event_timeout);
    it->is_ticking = false;
    if (it->condition <= OPEN) {
        it->condition = failure;
    }
    if (it->use != HELD) {
        it->use = FREE;
    }
}

/* Draws the consequences of whatever has happened to a connection. */
static void review(connection_t *it)
{
    gnrc_tcp_tcb_t *tcb = &it->tcb;

    if (is_established(it)) {
        it->condition = OPEN;
        it->has_ended = tcb->state == FSM_STATE_CLOSE_WAIT;
    }
    /* There is no memory to spare for TIME_WAIT. Ports and sequence numbers are random. */
    if (tcb->state == FSM_STATE_CLOSED || tcb->state == FSM_STATE_LISTEN ||
        tcb->state == FSM_STATE_TIME_WAIT || (it->use == CLOSING && !ringbuffer_empty(&tcb->rcv_buf))) {
        end(it, it->condition == CONNECTING ? REFUSED : RESET);
        return;
    }
    /* GNRC can repeat only one segment, so the FIN waits for the last to be acknowledged. */
    if (it->use == CLOSING && is_established(it) && !tcb->pkt_retransmit) {
        tell(tcb, FSM_EVENT_CALL_CLOSE);
    }
    if (!it->is_ticking &&
        (it->use == CLOSING || it->is_starved || (is_established(it) && tcb->snd_wnd == 0))) {
        it->is_ticking = true;
        _gnrc_tcp_eventloop_sched(&tcb->event_timeout, TICK_MS, MSG_TYPE_TIMEWAIT, tcb);
    }
}

static void tick(connection_t *it)
{
    _gnrc_tcp_eventloop_unsched(&it->tcb.event_timeout);
    it->is_ticking = it->is_starved = false;
    if (it->use == CLOSING && ++it->ticks > CLOSING_TICKS) {
        end(it, TIMEOUT);
    }
    else if (is_established(it) && it->tcb.snd_wnd == 0) {
        tell(&it->tcb, FSM_EVENT_SEND_PROBE);
    }
}

static void take_segment(connection_t *it, gnrc_pktsnip_t *packet)
{
    gnrc_tcp_tcb_t *tcb = &it->tcb;
    tcp_hdr_t *header = gnrc_pktsnip_search_type(packet, GNRC_NETTYPE_TCP)->data;

    /* GNRC would end the stream at a FIN even if bytes before it were lost, or had no room. */
    if (byteorder_ntohl(header->seq_num) != tcb->rcv_nxt ||
        _gnrc_tcp_pkt_get_pay_len(packet) > ringbuffer_get_free(&tcb->rcv_buf)) {
        header->off_ctl = byteorder_htons(byteorder_ntohs(header->off_ctl) & ~MSK_FIN);
    }
    __real__gnrc_tcp_fsm(tcb, FSM_EVENT_RCVD_PKT, packet, NULL, 0);
    if (tcb->mss < LEAST_MSS) {
        tcb->mss = LEAST_MSS;
    }
}

/* Takes a free connection, or else a closed one whose peer has acknowledged all that was written. */
static connection_t *claim(use_t use)
{
    connection_t *found = NULL;

    FOR_EACH(it) {
        if (it->use == FREE || (!found && it->use == CLOSING && !is_established(it))) {
            found = it;
        }
    }
    if (found) {
        end(found, RESET);
        memset(found, 0, offsetof(connection_t, incoming));
        found->use = use;
        gnrc_tcp_tcb_init(&found->tcb);
        /* For a peer that names none. */
        found->tcb.mss = CONFIG_GNRC_TCP_MSS;
        found->tcb.rcv_buf_raw = (uint8_t *)found->incoming;
        ringbuffer_init(&found->tcb.rcv_buf, found->incoming, sizeof(found->incoming));
    }
    return found;
}

/* With the flag left set, GNRC would listen again once the connection had ended. */
static void await_client(gnrc_tcp_tcb_t *tcb, uint16_t port)
{
    tcb->local_port = port;
    tcb->status = STATUS_LISTENING;
    tell(tcb, FSM_EVENT_CALL_OPEN);
    tcb->status = 0;
}

static void take_client(unsigned listener, gnrc_pktsnip_t *packet)
{
    connection_t *it = claim(UNACCEPTED);
    gnrc_pktsnip_t *refusal = NULL;

    if (it) {
        it->listener = listener;
        await_client(&it->tcb, listeners[listener].local_port);
        take_segment(it, packet);
        if (!it->tcb.pkt_retransmit) {
            end(it, CONGESTED);
        }
    }
    else if (_gnrc_tcp_pkt_build_reset_from_pkt(&refusal, packet) == 0) {
        _gnrc_tcp_pkt_send(&listeners[listener], refusal, 0, false);
    }
}

static void take_event(connection_t *it, _gnrc_tcp_fsm_event_t event, gnrc_pktsnip_t *packet)
{
    const bool is_client = it->use == UNACCEPTED;

    if (event == FSM_EVENT_RCVD_PKT) {
        take_segment(it, packet);
    }
    else if (event == FSM_EVENT_TIMEOUT_TIMEWAIT) {
        tick(it);
    }
    else if (it->tcb.pkt_retransmit &&
             it->tcb.retries >= (is_client ? MOST_REPETITIONS_FOR_CLIENT : MOST_REPETITIONS)) {
        end(it, TIMEOUT);
    }
    else {
        /* The event may have waited in the queue while the timer was set for the next segment. */
        _gnrc_tcp_eventloop_unsched(&it->tcb.event_retransmit);
        tell(&it->tcb, event);
    }
    review(it);
    ocaml_vm_wake();
}

int __wrap__gnrc_tcp_fsm(gnrc_tcp_tcb_t *tcb, _gnrc_tcp_fsm_event_t event, gnrc_pktsnip_t *packet,
                         void *bytes, size_t length)
{
    for (unsigned i = 0; i < LISTENERS; i++) {
        if (tcb == &listeners[i]) {
            take_client(i, packet);
            return 0;
        }
    }
    FOR_EACH(it) {
        if (tcb == &it->tcb) {
            take_event(it, event, packet);
            return 0;
        }
    }
    /* It is a connection of the application's C. */
    return __real__gnrc_tcp_fsm(tcb, event, packet, bytes, length);
}

/* GNRC's own choice may be any number, even 0. */
static uint16_t free_port(void)
{
    while (true) {
        const uint16_t port = random_uint32() | 0xc000;
        const gnrc_tcp_tcb_t *user = _gnrc_tcp_common_get_tcb_list()->head;

        while (user && user->local_port != port) {
            user = user->next;
        }
        if (!user) {
            return port;
        }
    }
}

static bool has_source_for(const ipv6_addr_t *peer)
{
    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        const ipv6_addr_t *source = gnrc_netif_ipv6_addr_best_src(netif, peer, false);

        if (source && (ipv6_addr_is_link_local(peer) || !ipv6_addr_is_link_local(source))) {
            return true;
        }
    }
    return ipv6_addr_is_loopback(peer);
}

int ocaml_vm_tcp_connect(const endpoint_t *to)
{
    ipv6_addr_t peer;

    memcpy(&peer, to->ip, sizeof(peer));
    const bool is_online = has_source_for(&peer);
    const uint8_t priority = take_turn();
    connection_t *it = claim(HELD);

    if (it) {
        memcpy(it->tcb.peer_addr, &peer, sizeof(peer));
        it->tcb.ll_iface = to->interface;
        it->tcb.peer_port = to->port;
        it->tcb.local_port = free_port();
        if (is_online) {
            tell(&it->tcb, FSM_EVENT_CALL_OPEN);
        }
        if (!it->tcb.pkt_retransmit) {
            end(it, is_online ? CONGESTED : OFFLINE);
        }
    }
    end_turn(priority);
    return it ? it - connections : -1;
}

int ocaml_vm_tcp_condition(size_t number)
{
    return connections[number].use == HELD ? connections[number].condition : -1;
}

void ocaml_vm_tcp_peer(size_t number, endpoint_t *peer)
{
    const gnrc_tcp_tcb_t *tcb = &connections[number].tcb;

    memcpy(peer->ip, tcb->peer_addr, sizeof(peer->ip));
    peer->interface = tcb->ll_iface;
    peer->port = tcb->peer_port;
}

bool ocaml_vm_tcp_is_readable(size_t number)
{
    return connections[number].has_ended || !ringbuffer_empty(&connections[number].tcb.rcv_buf);
}

bool ocaml_vm_tcp_is_writable(size_t number)
{
    const connection_t *it = &connections[number];

    return !it->is_starved && !it->tcb.pkt_retransmit && it->tcb.snd_wnd > 0;
}

size_t ocaml_vm_tcp_receive(size_t number, uint8_t *room, size_t length)
{
    gnrc_tcp_tcb_t *tcb = &connections[number].tcb;
    const uint8_t priority = take_turn();

    /* The machine also tells the peer of the room. */
    length = tcb->state == FSM_STATE_ESTABLISHED
           ? (size_t)__real__gnrc_tcp_fsm(tcb, FSM_EVENT_CALL_RECV, NULL, room, length)
           : ringbuffer_get(&tcb->rcv_buf, (char *)room, length);
    end_turn(priority);
    return length;
}

size_t ocaml_vm_tcp_transmit(size_t number, const uint8_t *bytes, size_t length)
{
    connection_t *it = &connections[number];
    const uint8_t priority = take_turn();
    const uint32_t before = it->tcb.snd_nxt;

    if (is_established(it)) {
        /* Its result also counts the bytes of a segment that it could not allocate. */
        __real__gnrc_tcp_fsm(&it->tcb, FSM_EVENT_CALL_SEND, NULL, (void *)bytes, length);
        it->is_starved = it->tcb.snd_nxt == before;
        review(it);
    }
    length = it->tcb.snd_nxt - before;
    end_turn(priority);
    return length;
}

void ocaml_vm_tcp_reset(size_t number)
{
    const uint8_t priority = take_turn();

    end(&connections[number], RESET);
    end_turn(priority);
    ocaml_vm_wake();
}

void ocaml_vm_tcp_disconnect(size_t number)
{
    connection_t *it = &connections[number];
    const uint8_t priority = take_turn();

    it->use = CLOSING;
    if (is_established(it)) {
        review(it);
    }
    else {
        end(it, RESET);
    }
    end_turn(priority);
}

bool ocaml_vm_tcp_is_delivering(void)
{
    FOR_EACH(it) {
        if (it->condition == OPEN && it->tcb.pkt_retransmit) {
            return true;
        }
    }
    return false;
}

bool ocaml_vm_tcp_listen(size_t listener, uint16_t port)
{
    gnrc_tcp_tcb_t *tcb = &listeners[listener];
    const uint8_t priority = take_turn();

    gnrc_tcp_tcb_init(tcb);
    /* It receives nothing, but GNRC would allocate a buffer if it seemed to have none. */
    tcb->rcv_buf_raw = (uint8_t *)tcb;
    await_client(tcb, port ? port : free_port());
    end_turn(priority);
    return true;
}

uint16_t ocaml_vm_tcp_listening_port(size_t listener)
{
    return listeners[listener].state == FSM_STATE_LISTEN ? listeners[listener].local_port : 0;
}

static connection_t *client_of(size_t listener)
{
    FOR_EACH(it) {
        if (it->use == UNACCEPTED && it->listener == listener && it->condition == OPEN) {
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
    const uint8_t priority = take_turn();
    connection_t *it = client_of(listener);

    if (it) {
        it->use = HELD;
    }
    end_turn(priority);
    return it ? it - connections : -1;
}

void ocaml_vm_tcp_unlisten(size_t listener)
{
    const uint8_t priority = take_turn();

    tell(&listeners[listener], FSM_EVENT_CALL_ABORT);
    FOR_EACH(it) {
        if (it->use == UNACCEPTED && it->listener == listener) {
            end(it, RESET);
        }
    }
    end_turn(priority);
}

#else
/* ISO C forbids a file that declares nothing. */
typedef int ocaml_vm_no_tcp_on_gnrc;
#endif
