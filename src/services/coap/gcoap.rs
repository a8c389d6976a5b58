//! Starting gcoap, and calling it from the VM's thread.

use super::{filter, on_request};
use crate::services::net::{endpoints::in_one_part, users};
use crate::shared::Shared;
use core::ptr::null_mut;
use cty::c_int;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::coap::{TOKEN_LENGTH, Token, do_chores};
use riot_sys::{self as sys, coap_pkt_t, coap_resource_t, gcoap_listener_t, gcoap_request_memo_t};
use riot_sys::{kernel_pid_t, sock_udp_ep_t, ssize_t};

pub const PLAIN_PORT: u16 = sys::CONFIG_GCOAP_PORT as u16;
pub const DTLS_PORT: u16 = sys::CONFIG_GCOAPS_PORT as u16;

/// The ports on which gcoap listens.
pub const PORTS: &[u16] = if cfg!(riot_has = "gcoap_dtls") {
    &[PLAIN_PORT, DTLS_PORT]
} else {
    &[PLAIN_PORT]
};

static THREAD: Shared<Option<kernel_pid_t>> = Shared::new(None);

unsafe extern "C" {
    // `riot-sys` does not read the header of this one.
    fn gcoap_forward_proxy_find_req_memo(
        memo: &mut *mut gcoap_request_memo_t,
        request: &mut coap_pkt_t,
        peer: &sock_udp_ep_t,
    );
}

/// Whether the program has given a key, so that all traffic goes through DTLS.
pub fn is_protected() -> bool {
    #[cfg(service = "dtls")]
    return crate::services::dtls::ocaml_vm_dtls_has_key();
    #[cfg(not(service = "dtls"))]
    false
}

/// Gives every request to the listener's one resource.
unsafe extern "C" fn match_any(
    listener: *mut gcoap_listener_t,
    found: *mut *const coap_resource_t,
    request: *mut coap_pkt_t,
) -> c_int {
    // SAFETY: gcoap passes our listener, a place for the result and a parsed request.
    unsafe {
        // The library keeps the observers. gcoap has room for one to a resource, and would follow
        // a null pointer for one that comes by multicast or DTLS.
        sys::inline::coap_clear_observe(request.cast());
        *found = (*listener).resources;
    }
    sys::GCOAP_RESOURCE_FOUND as c_int
}

/// Starts gcoap, unless it runs.
pub fn start() -> Opened {
    // SAFETY: both are plain data.
    static mut SERVER: (gcoap_listener_t, coap_resource_t) = unsafe { core::mem::zeroed() };

    if THREAD.get().is_some() {
        return Ok(());
    }
    if PORTS.iter().any(|&port| users(port) != 0) {
        return Err(Refusal::Taken);
    }
    #[cfg(service = "dtls")]
    crate::services::dtls::seed();
    // SAFETY: only the VM's thread gets here, and only once, so nothing else refers to `SERVER`.
    let thread = unsafe {
        SERVER.1.path = c"/".as_ptr().cast();
        SERVER.1.handler = Some(on_request);
        SERVER.0.resources = &raw const SERVER.1;
        SERVER.0.request_matcher = Some(match_any);
        sys::gcoap_register_listener(&raw mut SERVER.0);
        sys::gcoap_init()
    };
    THREAD.set(Some(thread));
    // SAFETY: this happens once, and the ports were free for gcoap to take.
    unsafe { filter::install() };
    Ok(())
}

/// Has gcoap's thread do the station's chores.
pub fn post_chores() {
    // SAFETY: it is plain data.
    static mut EVENT: sys::event_t = unsafe { core::mem::zeroed() };

    extern "C" fn on_event(_: *mut sys::event_t) {
        do_chores(&mut crate::Riot);
    }
    // SAFETY: a datagram has come, so gcoap runs, and its socket names its queue. The handler never
    // changes, and an event may be posted again while it waits.
    unsafe {
        EVENT.handler = Some(on_event);
        sys::event_post(
            (*filter::plain_socket()).reg.async_ctx.queue,
            &raw mut EVENT,
        );
    }
}

/// Runs `f` at the priority of gcoap's thread, so that neither interrupts the other. Much of
/// gcoap's and tinydtls's state has no lock.
pub fn in_turn<R>(f: impl FnOnce() -> R) -> R {
    // SAFETY: this thread exists, and gcoap's never ends.
    unsafe {
        let ours = sys::inline::thread_get_active();
        let gcoap = THREAD
            .get()
            .map_or(ours, |it| sys::inline::thread_get_unchecked(it));
        let priority = (*ours).priority;
        sys::sched_change_priority(ours.cast(), (*gcoap).priority);
        let result = f();
        sys::sched_change_priority(ours.cast(), priority);
        result
    }
}

/// Sends a request. Positive if it was sent, 0 if gcoap has no room, or else a negative errno.
pub fn ask(
    request: &[u8],
    peer: &sock_udp_ep_t,
    on_response: sys::gcoap_resp_handler_t,
) -> ssize_t {
    in_turn(|| {
        #[cfg(service = "dtls")]
        if is_protected() && !crate::services::dtls::ocaml_vm_dtls_may_ask(peer) {
            return -(sys::ENOTCONN as ssize_t);
        }
        let transport = match is_protected() {
            true => sys::gcoap_socket_type_t_GCOAP_SOCKET_TYPE_DTLS,
            false => sys::gcoap_socket_type_t_GCOAP_SOCKET_TYPE_UDP,
        };
        let (start, length, local) = (request.as_ptr(), request.len() as _, core::ptr::null());
        // SAFETY: the pointer and the length are those of a message, which gcoap copies.
        unsafe {
            sys::gcoap_req_send(
                start,
                length,
                peer,
                local,
                on_response,
                null_mut(),
                transport,
            )
        }
    })
}

/// Sends on gcoap's socket, past gcoap. A confirmable notification would take one of its three
/// buffers for up to 93 s, so observers that have gone could hold up the rest and the client.
pub fn transmit(datagram: &[u8], peer: &sock_udp_ep_t, local: Option<sock_udp_ep_t>) -> ssize_t {
    let parts = in_one_part(datagram);
    #[cfg(service = "dtls")]
    if is_protected() {
        // SAFETY: the one part is a slice, which is only read.
        return in_turn(|| unsafe { crate::services::dtls::ocaml_vm_dtls_transmit(peer, &parts) });
    }
    let mut source = sys::sock_udp_aux_tx_t::default();
    if let Some(local) = local {
        (source.local, source.flags) = (local, sys::SOCK_AUX_SET_LOCAL as _);
    }
    // SAFETY: gcoap runs, so its socket is open. The bytes are only read, during the call.
    unsafe { sys::sock_udp_sendv_aux(filter::plain_socket(), &parts, peer, &mut source) }
}

/// gcoap's record of the request with this token, if no response has come. Its timer is stopped.
///
/// # Safety
/// It is the caller's turn. The fields that it uses come before the one whose size depends on DTLS.
unsafe fn halted(peer: &sock_udp_ep_t, token: &Token) -> Option<*mut gcoap_request_memo_t> {
    let mut header = [0; 4 + TOKEN_LENGTH];
    let (start, room) = (header.as_mut_ptr(), header.len() as _);
    let (token, length) = (token.as_ptr().cast(), TOKEN_LENGTH as _);
    let (kind, method) = (
        sys::COAP_TYPE_NON as _,
        sys::coap_method_t_COAP_METHOD_GET as _,
    );
    let (mut request, mut memo) = (coap_pkt_t::default(), null_mut());
    request.__bindgen_anon_1.buf = start;
    // SAFETY: the header has room for the token. A memo is static, and gcoap's thread leaves it
    // alone during our turn. That of an unanswered request has a timer.
    unsafe {
        sys::coap_build_udp_hdr(start.cast(), room, kind, token, length, method, 0);
        gcoap_forward_proxy_find_req_memo(&mut memo, &mut request, peer);
        if memo.is_null()
            || !matches!(
                (*memo).state,
                sys::GCOAP_MEMO_RETRANSMIT | sys::GCOAP_MEMO_WAIT
            )
        {
            return None;
        }
        sys::event_timeout_clear(&raw mut (*memo).resp_evt_tmout);
        sys::event_cancel(
            (*memo).resp_evt_tmout.queue,
            &raw mut (*memo).resp_tmout_cb.super_,
        );
    }
    Some(memo)
}

pub fn keep_waiting(peer: &sock_udp_ep_t, token: &Token) {
    // SAFETY: it is our turn.
    in_turn(|| unsafe { halted(peer, token) });
}

/// Frees what gcoap keeps of the request with this token.
pub fn abandon(peer: &sock_udp_ep_t, token: &Token) {
    // SAFETY: it is our turn, and these fields come before the one whose size depends on DTLS.
    in_turn(|| unsafe {
        match halted(peer, token) {
            // Only its last time-out frees the buffer of an unanswered request.
            Some(memo) => {
                (*memo).send_limit = (*memo).send_limit.min(0);
                sys::event_post(
                    (*memo).resp_evt_tmout.queue,
                    &raw mut (*memo).resp_tmout_cb.super_,
                );
            }
            None => _ = sys::gcoap_obs_req_forget(peer, token.as_ptr(), TOKEN_LENGTH as _),
        }
    })
}
