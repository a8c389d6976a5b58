//! Starting gcoap, and calling it from the VM's thread.

use super::{filter, on_request, screen};
use crate::services::net::users;
use crate::shared::Shared;
use core::ptr::null_mut;
use cty::c_int;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::coap::TOKEN_LENGTH;
use riot_sys::{self as sys, coap_pkt_t, coap_resource_t, gcoap_listener_t, gcoap_request_memo_t};
use riot_sys::{kernel_pid_t, size_t, sock_udp_ep_t, ssize_t};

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
    pub fn __real_coap_parse_udp(
        packet: *mut coap_pkt_t,
        datagram: *mut u8,
        length: size_t,
    ) -> ssize_t;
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

/// gcoap has no hook for a message that it cannot parse or that it answers itself, and under DTLS
/// nothing else sees the plain text. So the linker sends its call of the parser here. For any other
/// thread this is just the parser.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_coap_parse_udp(
    packet: *mut coap_pkt_t,
    datagram: *mut u8,
    length: size_t,
) -> ssize_t {
    // SAFETY: the caller meant these arguments for the parser, so the last two are those of a slice.
    unsafe {
        let parsed = __real_coap_parse_udp(packet, datagram, length);
        let is_gcoap = THREAD.get() == Some(sys::inline::thread_getpid());
        if is_gcoap
            && !screen(
                core::slice::from_raw_parts(datagram, length as usize),
                parsed >= 0,
            )
        {
            return -(sys::EBADMSG as ssize_t);
        }
        parsed
    }
}

/// Runs `f` at the priority of gcoap's thread, so that neither interrupts the other. Much of
/// gcoap's and tinydtls's state has no lock.
fn in_turn<R>(f: impl FnOnce() -> R) -> R {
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

/// Positive if it was sent, 0 if there is no room, and negative if the peer cannot be reached.
/// Only a request has a handler.
pub fn send(
    message: &[u8],
    peer: &sock_udp_ep_t,
    local: Option<&sock_udp_ep_t>,
    on_response: sys::gcoap_resp_handler_t,
) -> ssize_t {
    let local = local.map_or(core::ptr::null(), core::ptr::from_ref);
    in_turn(|| {
        #[cfg(service = "dtls")]
        if is_protected()
            && !crate::services::dtls::ocaml_vm_dtls_may_send(peer, on_response.is_some())
        {
            return -1;
        }
        let transport = match is_protected() {
            true => sys::gcoap_socket_type_t_GCOAP_SOCKET_TYPE_DTLS,
            false => sys::gcoap_socket_type_t_GCOAP_SOCKET_TYPE_UDP,
        };
        let (start, length) = (message.as_ptr(), message.len() as _);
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

/// Frees what gcoap keeps of the request with this token.
pub fn abandon(peer: &sock_udp_ep_t, token: &[u8; TOKEN_LENGTH]) {
    let mut header = [0; 4 + TOKEN_LENGTH];
    let (start, room) = (header.as_mut_ptr(), header.len() as _);
    let (token, length) = (token.as_ptr(), TOKEN_LENGTH as _);
    let (mut request, mut memo) = (coap_pkt_t::default(), null_mut());
    request.__bindgen_anon_1.buf = start;
    // SAFETY: the header has room for the token. A memo is static, and gcoap's thread leaves it
    // alone during our turn. The fields used here come before the one whose size depends on DTLS.
    in_turn(|| unsafe {
        let (kind, method) = (
            sys::COAP_TYPE_NON as _,
            sys::coap_method_t_COAP_METHOD_GET as _,
        );
        sys::coap_build_udp_hdr(start.cast(), room, kind, token.cast(), length, method, 0);
        gcoap_forward_proxy_find_req_memo(&mut memo, &mut request, peer);
        if !memo.is_null()
            && matches!(
                (*memo).state,
                sys::GCOAP_MEMO_RETRANSMIT | sys::GCOAP_MEMO_WAIT
            )
        {
            // Only its last time-out frees the timer and the buffer of an unanswered request.
            (*memo).send_limit = (*memo).send_limit.min(0);
            sys::event_timeout_clear(&raw mut (*memo).resp_evt_tmout);
            sys::event_post(
                (*memo).resp_evt_tmout.queue,
                &raw mut (*memo).resp_tmout_cb.super_,
            );
        } else {
            sys::gcoap_obs_req_forget(peer, token, length);
        }
    })
}
