//! RAM that a reset leaves alone.

/// Gives a pointer to a value of a type that may hold any bits. Each use has its own value. On
/// `native` they share one page, in which each must name an offset of its own.
macro_rules! retained {
    ($type:ty, $offset:literal) => {{
        #[cfg(target_os = "none")]
        let kept = {
            #[unsafe(link_section = ".noinit")]
            static mut KEPT: core::mem::MaybeUninit<$type> = core::mem::MaybeUninit::uninit();
            // The optimiser must not learn that nothing has set it.
            core::hint::black_box(&raw mut KEPT)
        };
        #[cfg(not(target_os = "none"))]
        let kept = crate::glue::ocaml_vm_retained().wrapping_add($offset);
        kept.cast::<$type>()
    }};
}

pub(crate) use retained;
