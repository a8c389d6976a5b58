//! Calls of the application's own externals, written in C or in Rust.
//!
//! Unlike a primitive, such a function cannot be run again after a collection, so here an
//! allocation collects at once. Every function of a [`Call`] returns. If it has raised, C then
//! jumps back to its own trampoline, so no Rust frame is ever unwound.

pub mod rust;

use ocaml_riot_vm::block::{MAX_STRING, MAX_WORDS};
use ocaml_riot_vm::{
    Arguments, Header, Kept, LocalRoots, Predefined, Result, Runtime, Stop, Value, tag,
};

/// The most arguments that an external may have.
const MAX_ARITY: usize = 16;

/// In the order of `externals.c`. The last two take a message.
const EXCEPTIONS: [Predefined; 5] = [
    Predefined::OutOfMemory,
    Predefined::NotFound,
    Predefined::EndOfFile,
    Predefined::Failure,
    Predefined::InvalidArgument,
];

/// An external, whatever its arity.
pub type Function = unsafe extern "C" fn();

/// `ocaml_vm_call_external` of `externals.c`.
pub type Trampoline = unsafe extern "C" fn(*mut Call, Function, *mut u32, core::ffi::c_uint) -> u32;

/// A call in progress. It begins as the `ocaml_vm_call_t` of `caml/mlvalues.h`.
#[repr(C)]
pub struct Call {
    base: *mut u8,
    roots: *mut *mut LocalRoots,
    allocate: extern "C" fn(&mut Call, u32, u8) -> u32,
    store: extern "C" fn(&mut Call, Value, u32, Value),
    raise: extern "C" fn(&mut Call, u32, Value),
    pin: extern "C" fn(&mut Call, Value),
    finalise: extern "C" fn(&mut Call, Value),
    collect: extern "C" fn(&mut Call),
    kept: *mut Kept,
    way_out: *mut core::ffi::c_void,
    runtime: *mut Runtime,
    operands: Arguments,
    raised: Option<Stop>,
}

/// Calls `function` with the next `arity` operands.
///
/// # Safety
/// `function` takes that many values and keeps the rules of `caml/mlvalues.h`, and `trampoline`
/// belongs to the copy of `externals.c` that it was linked with.
pub unsafe fn call(
    runtime: &mut Runtime,
    operands: Arguments,
    arity: usize,
    trampoline: Trampoline,
    function: Function,
) -> Result<u32> {
    let (mut values, mut unread) = ([0; MAX_ARITY], operands);
    values
        .iter_mut()
        .take(arity)
        .for_each(|value| *value = unread.word());
    let base = runtime.pointer(0);
    let runtime = &raw mut *runtime;
    // SAFETY: the caller's promise. Until the trampoline returns, the runtime is reached through `call` alone.
    unsafe {
        let roots = (*runtime).local_roots();
        let outer_roots = *roots;
        let mut call = Call {
            base,
            roots,
            allocate,
            store,
            raise,
            pin,
            finalise,
            collect,
            kept: (*runtime).kept(),
            way_out: core::ptr::null_mut(),
            runtime,
            operands,
            raised: None,
        };
        let result = trampoline(&mut call, function, values.as_mut_ptr(), arity as _);
        // An exception skips `CAMLreturn`.
        *roots = outer_roots;
        (*runtime).unpin();
        call.raised.map_or(Ok(result), Err)
    }
}

/// For a firmware, in which the linker finds the externals.
pub mod linked {
    use super::*;

    unsafe extern "C" {
        #[expect(improper_ctypes, reason = "C sees only the first fields of a call")]
        fn ocaml_vm_call_external(
            call: *mut Call,
            function: Function,
            values: *mut u32,
            count: core::ffi::c_uint,
        ) -> u32;
    }

    /// # Safety
    /// As for [`super::call`].
    #[inline]
    pub unsafe fn call(
        runtime: &mut Runtime,
        operands: Arguments,
        arity: usize,
        function: Function,
    ) -> Result<u32> {
        // SAFETY: the caller's promise, and a firmware has one copy of `externals.c`.
        unsafe { super::call(runtime, operands, arity, ocaml_vm_call_external, function) }
    }
}

impl Call {
    fn runtime(&mut self) -> &mut Runtime {
        // SAFETY: `call` has lent the runtime for as long as this exists.
        unsafe { &mut *self.runtime }
    }

    /// Collects until `words` fit, headers included, or raises `Out_of_memory`.
    fn make_room(&mut self, words: u32) -> Result<&mut Runtime> {
        let operands = self.operands;
        let runtime = self.runtime();
        let fits = runtime.reserve(words).is_ok()
            // SAFETY: an external keeps each value that it needs after an allocation in a local root.
            || unsafe { runtime.collect_for_external(operands, words) };
        if fits {
            Ok(runtime)
        } else {
            Err(runtime.raise_constant(Predefined::OutOfMemory))
        }
    }

    /// The bits of a result, or 0 after noting that the call has raised.
    fn conclude(&mut self, result: Result<Value>) -> u32 {
        result
            .map_err(|stop| self.raised = Some(stop))
            .map_or(0, Value::bits)
    }

    fn new_block(&mut self, size: u32, tag: u8) -> Result<Value> {
        if size == 0 && matches!(tag, 0 | tag::FLOAT_ARRAY) {
            return Ok(self.runtime().empty_array());
        }
        if self.runtime().has_pins() {
            return self.new_block_beside_pins(size, tag);
        }
        if tag == tag::STRING {
            return self
                .make_room(size.min(MAX_STRING) / 4 + 2)?
                .alloc_string(size);
        }
        self.make_room(size.min(MAX_WORDS) + 1)?.blank(tag, size)
    }

    fn new_block_beside_pins(&mut self, size: u32, tag: u8) -> Result<Value> {
        let header = match tag {
            tag::STRING => (size <= MAX_STRING).then(|| Header::string(size)),
            _ => (size <= MAX_WORDS).then(|| Header::new(tag, size)),
        };
        let (operands, runtime) = (self.operands, self.runtime());
        // SAFETY: as in `make_room`.
        let block = header.and_then(|it| unsafe { runtime.alloc_beside_pins(operands, it) });
        block.ok_or_else(|| runtime.raise_constant(Predefined::OutOfMemory))
    }

    /// Raises an exception whose argument is in the heap already, and must survive making room.
    fn raise_with(&mut self, exception: Predefined, mut argument: Value) -> Stop {
        let variables = [&raw mut argument];
        // SAFETY: `root` is unchained before it goes.
        let room = unsafe {
            let next = *self.runtime().local_roots();
            let mut root = LocalRoots {
                next,
                variables: variables.as_ptr(),
                count: 1,
            };
            *self.runtime().local_roots() = &raw mut root;
            let room = self.make_room(3).map(drop);
            *self.runtime().local_roots() = next;
            room
        };
        match room {
            Ok(()) => self.runtime().raise_with(exception, argument),
            Err(stop) => stop,
        }
    }
}

extern "C" fn allocate(call: &mut Call, size: u32, tag: u8) -> u32 {
    let block = call.new_block(size, tag);
    call.conclude(block)
}

extern "C" fn store(call: &mut Call, block: Value, index: u32, field: Value) {
    // SAFETY: the external keeps the rules of `Store_field`.
    unsafe { call.runtime().write_field(block, index, field) };
}

extern "C" fn pin(call: &mut Call, block: Value) {
    // SAFETY: `new_block` heeds the pins, and `raise` ends them.
    unsafe { call.runtime().pin(block) };
}

extern "C" fn finalise(call: &mut Call, block: Value) {
    // SAFETY: `caml_alloc_custom` has just made the block.
    unsafe { call.runtime().finalise_in_c(block) };
}

extern "C" fn collect(call: &mut Call) {
    let operands = call.operands;
    // SAFETY: only a function that allocates asks for this, so its caller's values are in roots.
    unsafe { call.runtime().collect_fully_for_external(operands) };
}

extern "C" fn raise(call: &mut Call, exception: u32, argument: Value) {
    call.runtime().unpin();
    let exception = EXCEPTIONS
        .get(exception as usize)
        .copied()
        .unwrap_or(Predefined::OutOfMemory);
    call.raised = Some(match argument.is_block() {
        true => call.raise_with(exception, argument),
        false => call.runtime().raise_constant(exception),
    });
}
