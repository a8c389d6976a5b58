//! CoAP's message layer: gcoap, with one resource that takes every request.
//!
//! Its handler only queues the request. The answer follows from the VM's thread, so gcoap's
//! thread is never held up by the program.

mod filter;
mod gcoap;

use super::net::endpoints::{from_riot, sent, to_riot};
use crate::events;
use core::ptr::null_mut;
use core::slice::from_raw_parts;
use ocaml_riot_bindings::claims::Opened;
use ocaml_riot_bindings::network::coap::{Coap, MOST_OPTIONS, Message, TOKEN_LENGTH, Token};
use ocaml_riot_bindings::network::station::{Cause, Kind, LARGEST, Route, Station};
use ocaml_riot_bindings::network::{Endpoint, MOST_EXCHANGES, Sent, Unsent};
use riot_sys::{
    coap_pkt_t, coap_request_ctx_t, gcoap_request_memo_t, size_t, sock_udp_ep_t, ssize_t,
};
use riot_wrappers::mutex::Mutex;

const _: () = assert!(riot_sys::CONFIG_GCOAP_PDU_BUF_SIZE as usize == LARGEST + 1);
const _: () = assert!(riot_sys::CONFIG_NANOCOAP_NOPTS_MAX as usize >= MOST_OPTIONS);
const _: () = assert!(riot_sys::CONFIG_GCOAP_REQ_WAITING_MAX as usize <= MOST_EXCHANGES);

static STATION: Mutex<Station> = Mutex::new(Station::new());

unsafe extern "C" {
    safe fn gcoap_next_msg_id() -> u16;
}

/// Tells whether gcoap may act on a datagram. gcoap has no hook for one that it cannot parse or
/// that it answers itself, so each comes here first.
pub fn screen(route: Route, datagram: &[u8]) -> bool {
    // gcoap reads no more than this.
    let datagram = &datagram[..datagram.len().min(LARGEST + 1)];
    let (start, length) = (datagram.as_ptr().cast_mut(), datagram.len() as _);
    let mut packet = core::mem::MaybeUninit::uninit();
    // SAFETY: nanocoap only reads the datagram, and only writes the packet.
    let parsed = unsafe { riot_sys::coap_parse_udp(packet.as_mut_ptr(), start, length) } >= 0;
    let mut station = STATION.lock();
    let passes = station.screen(route, datagram, parsed);
    let has_chore = station.has_chore();
    drop(station);
    if has_chore {
        gcoap::post_chores();
    }
    events::wake();
    passes
}

fn count_dropped(cause: Cause) {
    STATION.lock().count(cause);
}

/// # Safety
/// The packet has been parsed, so its payload ends its datagram.
unsafe fn datagram_of(packet: &coap_pkt_t) -> &[u8] {
    // SAFETY: the caller's promise.
    unsafe {
        let start = packet.__bindgen_anon_1.buf;
        from_raw_parts(
            start,
            packet.payload.offset_from_unsigned(start) + usize::from(packet.payload_len),
        )
    }
}

unsafe extern "C" fn on_request(
    packet: *mut coap_pkt_t,
    buffer: *mut u8,
    room: size_t,
    context: *mut coap_request_ctx_t,
) -> ssize_t {
    // SAFETY: gcoap passes a parsed request, its buffer, and a context with the sender.
    unsafe {
        let datagram = datagram_of(&*packet);
        if datagram.len() > LARGEST {
            let too_large = riot_sys::COAP_CODE_REQUEST_ENTITY_TOO_LARGE as _;
            return riot_sys::coap_build_reply(packet, too_large, buffer, room as _, 0).max(0);
        }
        let mut route = Route::to(from_riot(&*riot_sys::coap_request_ctx_get_remote_udp(
            context,
        )));
        match riot_sys::coap_request_ctx_get_local_udp(context).as_ref() {
            Some(local) => route.local = from_riot(local).address,
            // gcoap withholds a group's address, and does not know the address under DTLS.
            None => {
                let transport = riot_sys::coap_request_ctx_get_tl_type(context);
                route.multicast =
                    transport == riot_sys::gcoap_socket_type_t_GCOAP_SOCKET_TYPE_UDP as _;
            }
        }
        STATION.lock().admit_request(route, datagram);
    }
    events::wake();
    0
}

/// There is no sender when a request has timed out, and the library has a clock of its own.
unsafe extern "C" fn on_response(
    _memo: *const gcoap_request_memo_t,
    packet: *mut coap_pkt_t,
    from: *const sock_udp_ep_t,
) {
    #[cfg(service = "dtls")]
    if from.is_null() {
        // SAFETY: the memo is still the request's.
        unsafe { super::dtls::ocaml_vm_dtls_unanswered(_memo) }
    }
    // SAFETY: with a sender, gcoap passes a parsed response.
    if let Some((from, datagram)) = unsafe { from.as_ref().map(|it| (it, datagram_of(&*packet))) } {
        STATION.lock().admit_response(from_riot(from), datagram);
        events::wake();
    }
}

/// Builds a message, if it fits.
fn encode<'a>(message: Message<'_, '_>, buffer: &'a mut [u8; LARGEST]) -> Option<&'a [u8]> {
    let Message {
        kind,
        code,
        id,
        token,
        options,
        payload,
    } = message;
    let (start, room, mut packet) = (buffer.as_mut_ptr(), LARGEST as _, coap_pkt_t::default());
    let marker = if payload.is_empty() {
        0
    } else {
        riot_sys::COAP_OPT_FINISH_PAYLOAD
    };
    // SAFETY: nanocoap keeps within `room`, which holds any header, and the options ascend.
    let end = unsafe {
        let (token, length) = (token.as_ptr().cast(), token.len() as _);
        let header =
            riot_sys::coap_build_udp_hdr(start.cast(), room, kind as u8, token, length, code, id);
        riot_sys::coap_pkt_init(&mut packet, start, room, header as _);
        for (number, value) in options {
            let (value, length) = (value.as_ptr().cast(), value.len() as _);
            usize::try_from(riot_sys::coap_opt_add_opaque(
                &mut packet,
                number,
                value,
                length,
            ))
            .ok()?;
        }
        usize::try_from(riot_sys::coap_opt_finish(&mut packet, marker as _)).ok()?
    };
    let datagram = buffer.get_mut(..end + payload.len())?;
    datagram[end..].copy_from_slice(payload);
    Some(datagram)
}

impl Coap for crate::Riot {
    fn with_station<R>(&mut self, f: impl FnOnce(&mut Station) -> R) -> R {
        f(&mut STATION.lock())
    }

    fn start_coap(&mut self, _: bool) -> Opened {
        gcoap::start()
    }

    fn decode<R>(datagram: &mut [u8], f: impl FnOnce(Message<'_, '_>) -> R) -> Option<R> {
        let (mut packet, mut position) =
            (coap_pkt_t::default(), riot_sys::coap_optpos_t::default());
        // SAFETY: nanocoap only reads the datagram, and points only into it.
        unsafe {
            let parsed =
                riot_sys::coap_parse_udp(&mut packet, datagram.as_mut_ptr(), datagram.len() as _);
            usize::try_from(parsed).ok()?;
            let &[first, code, high, low, ref rest @ ..] = datagram_of(&packet) else {
                return None;
            };
            let mut options = (0..).map_while(|index| {
                let mut value = null_mut();
                let length =
                    riot_sys::coap_opt_get_next(&packet, &mut position, &mut value, index == 0);
                let length = usize::try_from(length).ok()?;
                Some((position.opt_num, from_raw_parts(value.cast_const(), length)))
            });
            Some(f(Message {
                kind: Kind::from_bits(first >> 4),
                code,
                id: u16::from_be_bytes([high, low]),
                token: rest
                    .get(..usize::from(first & 15))
                    .filter(|it| it.len() <= TOKEN_LENGTH)?,
                options: &mut options,
                payload: from_raw_parts(packet.payload, packet.payload_len.into()),
            }))
        }
    }

    fn encode(message: Message<'_, '_>, send: impl FnOnce(&[u8]) -> Sent) -> Sent {
        static OUTPUT: Mutex<[u8; LARGEST]> = Mutex::new([0; LARGEST]);
        send(encode(message, &mut OUTPUT.lock()).ok_or(Unsent::TooLarge)?)
    }

    fn fresh_id(&mut self) -> u16 {
        gcoap_next_msg_id()
    }

    fn fresh_token(&mut self) -> Token {
        let mut token = [0; TOKEN_LENGTH];
        let (start, length) = (token.as_mut_ptr().cast(), TOKEN_LENGTH as _);
        // The generator has no lock, and gcoap's thread draws on it for DTLS.
        // SAFETY: the pointer and the length are those of an array.
        gcoap::in_turn(|| unsafe { riot_sys::random_bytes(start, length) });
        token
    }

    fn request(&mut self, route: Route, datagram: &[u8]) -> Sent {
        match gcoap::ask(datagram, &to_riot(route.peer), Some(on_response)) {
            0 => Err(Unsent::Congested),
            result => sent(result),
        }
    }

    fn transmit(&mut self, route: Route, datagram: &[u8]) -> Sent {
        let (address, port) = (route.local, gcoap::PLAIN_PORT);
        let local = (!address.ip().is_unspecified()).then(|| to_riot(Endpoint { address, port }));
        sent(gcoap::transmit(datagram, &to_riot(route.peer), local))
    }

    fn keep_waiting(&mut self, peer: Endpoint, token: &Token) {
        gcoap::keep_waiting(&to_riot(peer), token);
    }

    fn abandon(&mut self, peer: Endpoint, token: &Token) {
        gcoap::abandon(&to_riot(peer), token);
    }
}

/// Leaves the port silent.
pub fn release() {
    ocaml_riot_bindings::network::coap::release(&mut crate::Riot);
}
