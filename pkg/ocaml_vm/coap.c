/*
 * What src/network/coap.rs needs of gcoap's structures and of its DTLS. gcoap has no hook for
 * what it drops, so for a program that uses CoAP the linker sends some of RIOT's calls here.
 */

#include <errno.h>
#include <string.h>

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

static kernel_pid_t _thread = KERNEL_PID_UNDEF;
static gcoap_socket_type_t _transport = GCOAP_SOCKET_TYPE_UDP;
static coap_resource_t _everything = { .path = "/" };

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
    uint16_t in_use = _transport == GCOAP_SOCKET_TYPE_UDP ? CONFIG_GCOAP_PORT : CONFIG_GCOAPS_PORT;

    if (!_is_gcoap_port(port)) {
        return __real__mbox_put(mbox, message, blocking);
    }
    if (port == in_use) {
        if (payload->size && __real__mbox_put(mbox, message, blocking)) {
            return 1;
        }
        ocaml_vm_coap_dropped(payload->size == 0);
    }
    /* A refusal would make GNRC print a warning, and hold the stack up in the midst of a burst. */
    gnrc_pktbuf_release(payload);
    return 1;
}

/* Frees what gcoap keeps of the request with this token. */
void ocaml_vm_coap_abandon(const sock_udp_ep_t *peer, const uint8_t token[COAP_TOKEN_LENGTH_MAX])
{
    uint8_t header[GCOAP_HEADER_MAXLEN];
    coap_pkt_t request = { .buf = header };
    gcoap_request_memo_t *memo;

    coap_build_udp_hdr(header, sizeof(header), COAP_TYPE_NON, token, COAP_TOKEN_LENGTH_MAX,
                       COAP_METHOD_GET, 0);

    unsigned state = irq_disable();
    gcoap_forward_proxy_find_req_memo(&memo, &request, peer);
    bool is_waiting = memo && (memo->state == GCOAP_MEMO_RETRANSMIT || memo->state == GCOAP_MEMO_WAIT);

    /* Only gcoap's own time-out frees the timer and the buffer of an unanswered request. */
    if (is_waiting) {
        memo->send_limit = memo->send_limit > 0 ? 0 : memo->send_limit;
        event_timeout_clear(&memo->resp_evt_tmout);
    }
    irq_restore(state);

    if (is_waiting) {
        event_post(memo->resp_evt_tmout.queue, &memo->resp_tmout_cb.super);
    }
    else if (memo) {
        gcoap_obs_req_forget(peer, token, COAP_TOKEN_LENGTH_MAX);
    }
}

#ifdef MODULE_GCOAP_DTLS

#include "net/credman.h"
#include "net/sock/dtls.h"
#include "net/sock/dtls/creds.h"

#define CREDENTIAL_TAG 0x0ca1

ssize_t __real_sock_dtls_sendv_aux(sock_dtls_t *sock, sock_dtls_session_t *session,
                                   const iolist_t *parts, uint32_t timeout,
                                   sock_dtls_aux_tx_t *aux);

/* If the session has ended, gcoap would wait for a handshake that only its own thread can do. */
ssize_t __wrap_sock_dtls_sendv_aux(sock_dtls_t *sock, sock_dtls_session_t *session,
                                   const iolist_t *parts, uint32_t timeout,
                                   sock_dtls_aux_tx_t *aux)
{
    timeout = sock == gcoap_get_sock_dtls() ? 0 : timeout;
    return __real_sock_dtls_sendv_aux(sock, session, parts, timeout, aux);
}

/* Switches to DTLS for good. False if it has, with another key. The lengths are within tinydtls's. */
bool ocaml_vm_coap_protect(const uint8_t *id, size_t id_length, const uint8_t *key, size_t length)
{
    static uint8_t kept_id[DTLS_PSK_MAX_CLIENT_IDENTITY_LEN], kept_key[DTLS_PSK_MAX_KEY_LEN];
    static credman_credential_t credential = {
        .type = CREDMAN_TYPE_PSK,
        .tag = CREDENTIAL_TAG,
        .params.psk = { .id.s = kept_id, .key.s = kept_key },
    };
    psk_params_t *kept = &credential.params.psk;

    if (_transport == GCOAP_SOCKET_TYPE_DTLS) {
        return kept->id.len == id_length && !memcmp(kept_id, id, id_length) &&
               kept->key.len == length && !memcmp(kept_key, key, length);
    }
    memcpy(kept_id, id, kept->id.len = id_length);
    memcpy(kept_key, key, kept->key.len = length);
    if (credman_add(&credential) < 0 ||
        sock_dtls_add_credential(gcoap_get_sock_dtls(), CREDENTIAL_TAG) < 0) {
        return false;
    }
    _transport = GCOAP_SOCKET_TYPE_DTLS;
    return true;
}

static bool _can_answer(const sock_udp_ep_t *peer)
{
    sock_dtls_session_t session;

    sock_dtls_session_set_udp_ep(&session, peer);
    return _transport == GCOAP_SOCKET_TYPE_UDP ||
           dtls_get_peer(gcoap_get_sock_dtls()->dtls_ctx, &session.dtls_session);
}

#else
#  define _can_answer(peer) true
#endif

/* Positive if it was sent, 0 if there is no room, and negative if the peer cannot be reached.
 * Only a request, which has a handler, may start a DTLS session. */
int ocaml_vm_coap_send(const uint8_t *datagram, size_t length, const sock_udp_ep_t *peer,
                       const sock_udp_ep_t *local, gcoap_resp_handler_t on_response)
{
    if (!on_response && !_can_answer(peer)) {
        return -ENOTCONN;
    }
    return gcoap_req_send(datagram, length, peer, local, on_response, NULL, _transport);
}

#endif
