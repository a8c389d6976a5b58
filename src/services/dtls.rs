//! DTLS under gcoap. `riot-sys` cannot translate tinydtls's headers, so the work is done in C.

use super::net::endpoints::from_riot;
use ocaml_riot_bindings::claims::{Opened, Refusal};
use ocaml_riot_bindings::network::station::Route;
use riot_sys::{gcoap_request_memo_t, iolist_t, sock_udp_ep_t, ssize_t};

// `pkg/ocaml_vm/dtls.c` defines and documents these.
unsafe extern "C" {
    pub safe fn ocaml_vm_dtls_has_key() -> bool;
    pub safe fn ocaml_vm_dtls_may_ask(peer: &sock_udp_ep_t) -> bool;
    pub fn ocaml_vm_dtls_transmit(peer: &sock_udp_ep_t, parts: &iolist_t) -> ssize_t;
    pub fn ocaml_vm_dtls_unanswered(memo: *const gcoap_request_memo_t);
    fn ocaml_vm_dtls_set_key(
        id: *const u8,
        id_length: usize,
        key: *const u8,
        length: usize,
    ) -> bool;
}

/// Gives RIOT's SHA-256 generator, which RIOT seeds with 32 bits, 256 of the hardware's. It is due
/// before gcoap starts, when tinydtls draws the secret of its cookies.
pub fn seed() {
    let mut seed = [0u32; 8];
    // SAFETY: the pointer and the sizes are those of an array. The build has checked for the hardware.
    unsafe {
        riot_sys::hwrng_read(seed.as_mut_ptr().cast(), size_of_val(&seed) as _);
        // GNRC's threads use the generator too, and it has no lock.
        crate::shared::without_interrupts(|| {
            riot_sys::random_init_by_array(seed.as_mut_ptr(), seed.len() as _)
        });
    }
}

/// `dtls.c` asks whether gcoap may act on a message that has been decrypted.
#[unsafe(no_mangle)]
unsafe extern "C" fn ocaml_vm_dtls_screen(
    peer: &sock_udp_ep_t,
    message: *const u8,
    length: usize,
) -> bool {
    // SAFETY: the pointer and the length are those of tinydtls's plain text.
    let message = unsafe { core::slice::from_raw_parts(message, length) };
    super::coap::screen(Route::to(from_riot(peer)), message)
}

impl ocaml_riot_bindings::network::coap::dtls::Dtls for crate::Riot {
    fn protect(&mut self, identity: &[u8], key: &[u8]) -> Opened {
        // SAFETY: these are slices, within the limits.
        let done = unsafe {
            ocaml_vm_dtls_set_key(identity.as_ptr(), identity.len(), key.as_ptr(), key.len())
        };
        done.then_some(()).ok_or(Refusal::Taken)
    }
}
