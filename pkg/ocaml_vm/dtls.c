/*
 * gcoap's DTLS, with one pre-shared key. For a program that uses it, the linker sends two of
 * RIOT's calls here, without which a single peer could stop the node for good.
 */

#include <errno.h>
#include <string.h>

#ifdef MODULE_GCOAP_DTLS

#include "macros/utils.h"
#include "net/credman.h"
#include "net/dsm.h"
#include "net/gcoap.h"
#include "net/sock/dtls.h"
#include "net/sock/dtls/creds.h"
#include "ztimer.h"

#define CREDENTIAL_TAG 0x0ca1

int __real_dtls_handle_message(dtls_context_t *context, session_t *from, uint8_t *record, int length);
ssize_t __real_sock_dtls_sendv_aux(sock_dtls_t *sock, sock_dtls_session_t *session,
                                   const iolist_t *parts, uint32_t timeout,
                                   sock_dtls_aux_tx_t *aux);

/* src/services/dtls.rs defines it. */
bool ocaml_vm_dtls_screen(const sock_udp_ep_t *peer, const uint8_t *message, size_t length);

static bool _has_key;
static uint32_t _handshake_began;
static const dtls_handler_t *_riots_handler;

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

/* From now on, what tinydtls decrypts is screened on its way to gcoap. */
static void _screen_plain_text(void)
{
    static dtls_handler_t handler;
    dtls_context_t *context = gcoap_get_sock_dtls()->dtls_ctx;

    if (!_riots_handler) {
        _riots_handler = context->h;
        handler = *_riots_handler;
        handler.read = _on_plain_text;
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
    _screen_plain_text();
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

int __wrap_dtls_handle_message(dtls_context_t *context, session_t *from, uint8_t *record, int length)
{
    if (context == gcoap_get_sock_dtls()->dtls_ctx && record[0] == DTLS_CT_HANDSHAKE) {
        dtls_peer_t *busy = _in_handshake(context, from);

        if (!busy) {
            _handshake_began = ztimer_now(ZTIMER_MSEC);
        }
        else if (!dtls_session_equals(&busy->session, from)) {
            /* The client will say hello again, whereas tinydtls's alert would make it give up. */
            return -1;
        }
    }
    return __real_dtls_handle_message(context, from, record, length);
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
