//! DTLS under gcoap. `riot-sys` cannot translate tinydtls's headers, so the work is done in C.

use ocaml_riot_bindings::claims::{Opened, Refusal};
use riot_sys::{gcoap_request_memo_t, sock_udp_ep_t};

// `pkg/ocaml_vm/dtls.c` defines and documents these.
unsafe extern "C" {
    pub safe fn ocaml_vm_dtls_has_key() -> bool;
    pub safe fn ocaml_vm_dtls_may_send(peer: &sock_udp_ep_t, is_request: bool) -> bool;
    pub fn ocaml_vm_dtls_unanswered(memo: *const gcoap_request_memo_t);
    fn ocaml_vm_dtls_set_key(
        id: *const u8,
        id_length: usize,
        key: *const u8,
        length: usize,
    ) -> bool;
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
