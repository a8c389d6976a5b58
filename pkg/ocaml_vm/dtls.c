/*
 * gcoap's DTLS, with one pre-shared key. For a program that uses it, the linker sends two of
 * RIOT's calls here, without which a single peer could stop the node for good, and a lost or
 * repeated packet would break a handshake.
 */

#include <errno.h>
#include <string.h>

#ifdef MODULE_GCOAP_DTLS

#include "macros/utils.h"
#include "net/credman.h"
#include "net/dsm.h"
#include "net/gcoap.h"
#include "net/sock/async/event.h"
#include "net/sock/dtls.h"
#include "net/sock/dtls/creds.h"
#include "ztimer.h"

#define CREDENTIAL_TAG 0x0ca1

/* Where a handshake message starts in its record, and where a hello has its random bytes. */
#define MESSAGE_AT sizeof(dtls_record_header_t)
#define RANDOM_AT (MESSAGE_AT + sizeof(dtls_handshake_header_t) + 2)
#define NOT_PLAIN_HANDSHAKE (-1)

int __real_dtls_handle_message(dtls_context_t *context, session_t *from, uint8_t *record, int length);
ssize_t __real_sock_dtls_sendv_aux(sock_dtls_t *sock, sock_dtls_session_t *session,
                                   const iolist_t *parts, uint32_t timeout,
                                   sock_dtls_aux_tx_t *aux);

/* src/services/dtls.rs defines it. */
bool ocaml_vm_dtls_screen(const sock_udp_ep_t *peer, const uint8_t *message, size_t length);

static bool _has_key;
static uint32_t _handshake_began;
static const dtls_handler_t *_riots_handler;

/* What the server last sent in a handshake. Under RIOT, tinydtls never repeats it. */
static struct {
    session_t client;
    uint8_t client_random[DTLS_RANDOM_LENGTH];
    uint8_t records[160];
    size_t length;
} _flight;

/* The type of the handshake message that a datagram starts with, unless that is encrypted. */
static int _message_type(const uint8_t *record, size_t length)
{
    const dtls_record_header_t *header = (const dtls_record_header_t *)record;
    bool is_plain = length > MESSAGE_AT && header->content_type == DTLS_CT_HANDSHAKE &&
                    dtls_uint16_to_int(header->epoch) == 0;

    return is_plain ? record[MESSAGE_AT] : NOT_PLAIN_HANDSHAKE;
}

static int _send_flight(dtls_context_t *context)
{
    return _riots_handler->write(context, &_flight.client, _flight.records, _flight.length);
}

/* Sends each of the server's two flights in one datagram. A client that got only a part of one
 * might wait for the rest, and not ask again. */
static int _on_write(dtls_context_t *context, session_t *to, uint8_t *record, size_t length)
{
    dtls_peer_t *peer = dtls_get_peer(context, to);
    int type = _message_type(record, length);

    if (!peer || peer->role != DTLS_SERVER || !peer->handshake_params ||
        record[0] == DTLS_CT_ALERT || type == DTLS_HT_HELLO_VERIFY_REQUEST) {
        return _riots_handler->write(context, to, record, length);
    }
    if (type == DTLS_HT_SERVER_HELLO) {
        _flight.client = *to;
        memcpy(_flight.client_random, peer->handshake_params->tmp.random.client, DTLS_RANDOM_LENGTH);
    }
    bool is_first = type == DTLS_HT_SERVER_HELLO || record[0] == DTLS_CT_CHANGE_CIPHER_SPEC;
    size_t start = is_first ? 0 : _flight.length;

    if (length > sizeof(_flight.records) - start) {
        return -ENOBUFS;
    }
    memcpy(_flight.records + start, record, length);
    _flight.length = start + length;
    /* With a pre-shared key and no hint, a flight has two records. One that is not sent counts as lost. */
    if (!is_first) {
        _send_flight(context);
    }
    return length;
}

/* Tells whether the latest client has said this before, and repeats the answer if it may lack it.
 * At a repeated hello tinydtls would start over, with keys other than the client's. */
static bool _answer_repetition(dtls_context_t *context, session_t *from, const uint8_t *record,
                               size_t length)
{
    dtls_peer_t *peer = dtls_get_peer(context, from);
    int type = _message_type(record, length);

    if (!peer || peer->role != DTLS_SERVER || !dtls_session_equals(&_flight.client, from)) {
        return false;
    }
    bool is_same_hello = type == DTLS_HT_CLIENT_HELLO && length >= RANDOM_AT + DTLS_RANDOM_LENGTH &&
                         !memcmp(record + RANDOM_AT, _flight.client_random, DTLS_RANDOM_LENGTH);
    bool is_same_key = type == DTLS_HT_CLIENT_KEY_EXCHANGE && peer->state == DTLS_STATE_CONNECTED;

    if (is_same_key || (is_same_hello && peer->state == DTLS_STATE_WAIT_CLIENTKEYEXCHANGE)) {
        _send_flight(context);
    }
    return is_same_hello || is_same_key;
}

static int _on_plain_text(dtls_context_t *context, session_t *from, uint8_t *message, size_t length)
{
    sock_dtls_session_t session = { .dtls_session = *from };
    sock_udp_ep_t peer;

    /* After a message that exceeds gcoap's buffer, the socket would never take another. */
    length = MIN(length, CONFIG_GCOAP_PDU_BUF_SIZE);
    sock_dtls_session_get_udp_ep(&session, &peer);
    if (!ocaml_vm_dtls_screen(&peer, message, length)) {
        return 0;
    }
    return _riots_handler->read(context, from, message, length);
}

/* From now on, what tinydtls decrypts is screened on its way to gcoap, and what it sends is noted. */
static void _step_in(void)
{
    static dtls_handler_t handler;
    dtls_context_t *context = gcoap_get_sock_dtls()->dtls_ctx;

    if (!_riots_handler) {
        _riots_handler = context->h;
        handler = *_riots_handler;
        handler.read = _on_plain_text;
        handler.write = _on_write;
        dtls_set_handler(context, &handler);
    }
}

bool ocaml_vm_dtls_has_key(void)
{
    return _has_key;
}

/* Sets the key for good. False if there is another. The lengths are within tinydtls's limits. */
bool ocaml_vm_dtls_set_key(const uint8_t *id, size_t id_length, const uint8_t *key, size_t length)
{
    static uint8_t kept_id[DTLS_PSK_MAX_CLIENT_IDENTITY_LEN], kept_key[DTLS_PSK_MAX_KEY_LEN];
    static credman_credential_t credential = {
        .type = CREDMAN_TYPE_PSK,
        .tag = CREDENTIAL_TAG,
        .params.psk = { .id.s = kept_id, .key.s = kept_key },
    };
    psk_params_t *kept = &credential.params.psk;

    if (_has_key) {
        return kept->id.len == id_length && !memcmp(kept_id, id, id_length) &&
               kept->key.len == length && !memcmp(kept_key, key, length);
    }
    _step_in();
    memcpy(kept_id, id, kept->id.len = id_length);
    memcpy(kept_key, key, kept->key.len = length);
    _has_key = credman_add(&credential) == CREDMAN_OK &&
               sock_dtls_add_credential(gcoap_get_sock_dtls(), CREDENTIAL_TAG) == 0;
    return _has_key;
}

/* The peer that is in the one handshake that tinydtls has room for. Nothing there ends that of a
 * client that has gone or has the wrong key, so it is ended here once it is overdue. */
static dtls_peer_t *_in_handshake(dtls_context_t *context, const session_t *contender)
{
    dtls_peer_t *peer = context->peers;

    while (peer && !peer->handshake_params) {
        peer = peer->next;
    }
    if (peer && peer->role == DTLS_SERVER && !dtls_session_equals(&peer->session, contender) &&
        ztimer_now(ZTIMER_MSEC) - _handshake_began >= CONFIG_GCOAP_DTLS_HANDSHAKE_TIMEOUT_MSEC) {
        dtls_reset_peer(context, peer);
        return NULL;
    }
    return peer;
}

/* Lets gcoap act on one datagram before the socket reads the next. The socket remembers only one
 * outcome: it would drop a second request, and a request behind a goodbye would leave it deaf. */
static void _read_next_later(void)
{
    sock_async_ctx_t *udp = sock_udp_get_async_ctx(gcoap_get_sock_dtls()->udp_sock);

    event_cancel(udp->queue, &udp->event.super);
    event_post(udp->queue, &udp->event.super);
}

int __wrap_dtls_handle_message(dtls_context_t *context, session_t *from, uint8_t *record, int length)
{
    if (context != gcoap_get_sock_dtls()->dtls_ctx) {
        return __real_dtls_handle_message(context, from, record, length);
    }
    if (_answer_repetition(context, from, record, length)) {
        return 0;
    }
    if (record[0] == DTLS_CT_HANDSHAKE) {
        dtls_peer_t *busy = _in_handshake(context, from);

        if (!busy) {
            _handshake_began = ztimer_now(ZTIMER_MSEC);
        }
        else if (!dtls_session_equals(&busy->session, from)) {
            /* The client will say hello again, whereas tinydtls's alert would make it give up. */
            return -1;
        }
    }
    int result = __real_dtls_handle_message(context, from, record, length);

    _read_next_later();
    return result;
}

/* If the session has ended, gcoap would wait for a handshake that only its own thread can do. */
ssize_t __wrap_sock_dtls_sendv_aux(sock_dtls_t *sock, sock_dtls_session_t *session,
                                   const iolist_t *parts, uint32_t timeout,
                                   sock_dtls_aux_tx_t *aux)
{
    timeout = sock == gcoap_get_sock_dtls() ? 0 : timeout;
    return __real_sock_dtls_sendv_aux(sock, session, parts, timeout, aux);
}

/* A server that has rebooted ignores the old session, so an unanswered request ends it. */
void ocaml_vm_dtls_unanswered(const gcoap_request_memo_t *memo)
{
    sock_dtls_session_t session;

    sock_dtls_session_set_udp_ep(&session, &memo->remote_ep);
    dsm_remove(gcoap_get_sock_dtls(), &session);
    sock_dtls_session_destroy(gcoap_get_sock_dtls(), &session);
}

/* Whether a request finds a session, or room for the handshake of one. */
bool ocaml_vm_dtls_may_ask(const sock_udp_ep_t *peer)
{
    dtls_context_t *context = gcoap_get_sock_dtls()->dtls_ctx;
    sock_dtls_session_t session;

    sock_dtls_session_set_udp_ep(&session, peer);
    return dtls_get_peer(context, &session.dtls_session) ||
           !_in_handshake(context, &session.dtls_session);
}

/* Sends in the peer's session, and never begins one. Fails with a negative errno. */
ssize_t ocaml_vm_dtls_transmit(const sock_udp_ep_t *peer, const iolist_t *parts)
{
    sock_dtls_t *sock = gcoap_get_sock_dtls();
    sock_dtls_session_t session;

    sock_dtls_session_set_udp_ep(&session, peer);
    ssize_t sent = sock_dtls_sendv(sock, &session, parts, 0);
    if (sent > 0) {
        /* This makes it the session that was used last. */
        dsm_store(sock, &session, SESSION_STATE_ESTABLISHED, false);
    }
    return sent == 0 ? -ENOTCONN : sent;
}

#endif
