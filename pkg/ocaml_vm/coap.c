/*
 * What src/network/coap.rs needs of gcoap's structures. gcoap has no hook for what it drops,
 * so for a program that uses CoAP the linker sends some of RIOT's calls here.
 */

#include <errno.h>

#if defined(MODULE_GCOAP) && defined(MODULE_GNRC_SOCK)

#include "irq.h"
#include "mbox.h"
#include "net/gcoap.h"
#include "net/gcoap/forward_proxy.h"
#include "net/gnrc.h"
#include "net/udp.h"

bool ocaml_vm_coap_screen(const uint8_t *datagram, size_t length, bool parsed);
void ocaml_vm_coap_dropped(bool was_empty);
ssize_t __real_coap_parse_udp(coap_pkt_t *packet, uint8_t *datagram, size_t length);
int __real__mbox_put(mbox_t *mbox, msg_t *message, int blocking);
int __real_msg_try_send(msg_t *message, kernel_pid_t receiver);

#ifdef MODULE_GCOAP_DTLS
bool ocaml_vm_dtls_has_key(void);
bool ocaml_vm_dtls_may_send(const sock_udp_ep_t *peer, bool is_request);
#else
#  define ocaml_vm_dtls_has_key() false
#  define ocaml_vm_dtls_may_send(peer, is_request) false
#endif

static kernel_pid_t _thread = KERNEL_PID_UNDEF;
static coap_resource_t _everything = { .path = "/" };

static bool _is_protected(void)
{
    return ocaml_vm_dtls_has_key();
}

static bool _is_gcoap_port(uint16_t port)
{
    return port == CONFIG_GCOAP_PORT || (IS_USED(MODULE_GCOAP_DTLS) && port == CONFIG_GCOAPS_PORT);
}

static int _match(gcoap_listener_t *listener, const coap_resource_t **found, coap_pkt_t *request)
{
    /* The library keeps the observers. gcoap has room for one to a resource, and would follow a
     * null pointer for one that comes by multicast or DTLS. */
    coap_clear_observe(request);
    *found = listener->resources;
    return GCOAP_RESOURCE_FOUND;
}

/* Starts gcoap, unless it runs, with this handler for every request. False if a port is taken. */
bool ocaml_vm_coap_start(coap_handler_t handler)
{
    static gcoap_listener_t listener = { .resources = &_everything, .request_matcher = _match };

    if (_thread == KERNEL_PID_UNDEF) {
        if (gnrc_netreg_num(GNRC_NETTYPE_UDP, CONFIG_GCOAP_PORT) ||
            (IS_USED(MODULE_GCOAP_DTLS) && gnrc_netreg_num(GNRC_NETTYPE_UDP, CONFIG_GCOAPS_PORT))) {
            return false;
        }
        _everything.handler = handler;
        gcoap_register_listener(&listener);
        _thread = gcoap_init();
    }
    return true;
}

ssize_t __wrap_coap_parse_udp(coap_pkt_t *packet, uint8_t *datagram, size_t length)
{
    ssize_t parsed = __real_coap_parse_udp(packet, datagram, length);

    if (thread_getpid() == _thread && !ocaml_vm_coap_screen(datagram, length, parsed >= 0)) {
        return -EBADMSG;
    }
    return parsed;
}

/* Tells GNRC that the packet was taken. A refusal would make it print a warning, and hold the
 * stack up in the midst of a burst. */
static int _discard(gnrc_pktsnip_t *packet)
{
    gnrc_pktbuf_release(packet);
    return 1;
}

/* GNRC hands a datagram to a socket through its mailbox. Of those for gcoap, this keeps back
 * what comes by the other transport, and empty ones, which gcoap would never free. */
int __wrap__mbox_put(mbox_t *mbox, msg_t *message, int blocking)
{
    if (blocking || message->type != GNRC_NETAPI_MSG_TYPE_RCV || _thread == KERNEL_PID_UNDEF) {
        return __real__mbox_put(mbox, message, blocking);
    }

    gnrc_pktsnip_t *payload = message->content.ptr;
    gnrc_pktsnip_t *udp = gnrc_pktsnip_search_type(payload, GNRC_NETTYPE_UDP);
    uint16_t port = udp ? byteorder_ntohs(((udp_hdr_t *)udp->data)->dst_port) : 0;
    uint16_t in_use = _is_protected() ? CONFIG_GCOAPS_PORT : CONFIG_GCOAP_PORT;

    if (!_is_gcoap_port(port)) {
        return __real__mbox_put(mbox, message, blocking);
    }
    if (port == in_use) {
        if (payload->size && __real__mbox_put(mbox, message, blocking)) {
            return 1;
        }
        ocaml_vm_coap_dropped(payload->size == 0);
    }
    return _discard(payload);
}

/* A burst may already overflow the queue of one of GNRC's threads, where no port is known yet. */
int __wrap_msg_try_send(msg_t *message, kernel_pid_t receiver)
{
    int sent = __real_msg_try_send(message, receiver);

    if (sent || message->type != GNRC_NETAPI_MSG_TYPE_RCV || irq_is_in()) {
        return sent;
    }
    ocaml_vm_coap_dropped(false);
    return _discard(message->content.ptr);
}

/* Much of gcoap's and tinydtls's state has no lock. At the priority of gcoap's thread, neither
 * interrupts the other. Gives the priority to go back to. */
static uint8_t _take_turn(void)
{
    uint8_t priority = thread_get_priority(thread_get_active());

    sched_change_priority(thread_get_active(), thread_get_priority(thread_get(_thread)));
    return priority;
}

/* Positive if it was sent, 0 if there is no room, and negative if the peer cannot be reached.
 * Only a request has a handler. */
int ocaml_vm_coap_send(const uint8_t *datagram, size_t length, const sock_udp_ep_t *peer,
                       const sock_udp_ep_t *local, gcoap_resp_handler_t on_response)
{
    uint8_t priority = _take_turn();
    gcoap_socket_type_t transport = _is_protected() ? GCOAP_SOCKET_TYPE_DTLS : GCOAP_SOCKET_TYPE_UDP;
    int sent = -ENOTCONN;

    if (!_is_protected() || ocaml_vm_dtls_may_send(peer, on_response)) {
        sent = gcoap_req_send(datagram, length, peer, local, on_response, NULL, transport);
    }
    sched_change_priority(thread_get_active(), priority);
    return sent;
}

/* Frees what gcoap keeps of the request with this token. */
void ocaml_vm_coap_abandon(const sock_udp_ep_t *peer, const uint8_t token[COAP_TOKEN_LENGTH_MAX])
{
    uint8_t priority = _take_turn();
    uint8_t header[GCOAP_HEADER_MAXLEN];
    coap_pkt_t request = { .buf = header };
    gcoap_request_memo_t *memo;

    coap_build_udp_hdr(header, sizeof(header), COAP_TYPE_NON, token, COAP_TOKEN_LENGTH_MAX,
                       COAP_METHOD_GET, 0);
    gcoap_forward_proxy_find_req_memo(&memo, &request, peer);

    if (memo && (memo->state == GCOAP_MEMO_RETRANSMIT || memo->state == GCOAP_MEMO_WAIT)) {
        /* Only its last time-out frees the timer and the buffer of an unanswered request. */
        memo->send_limit = memo->send_limit > 0 ? 0 : memo->send_limit;
        event_timeout_clear(&memo->resp_evt_tmout);
        event_post(memo->resp_evt_tmout.queue, &memo->resp_tmout_cb.super);
    }
    else {
        gcoap_obs_req_forget(peer, token, COAP_TOKEN_LENGTH_MAX);
    }
    sched_change_priority(thread_get_active(), priority);
}

#endif
