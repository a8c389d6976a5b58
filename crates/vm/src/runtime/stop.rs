//! The ways for a primitive not to return. It leaves its wish in the runtime, for the interpreter.

use super::Runtime;
use crate::{Predefined, Value};

/// Proof that a primitive has told the [`Runtime`] why it cannot return.
#[derive(Debug)]
pub struct Stop(());

pub type Result<T> = core::result::Result<T, Stop>;

/// Why a primitive did not return.
#[derive(Clone, Copy)]
pub(crate) enum Pending {
    Raise(Value),
    /// Collect until this many bytes are free, and try again.
    Memory(u32),
    /// Collect, fully or not, and return unit.
    Collect {
        full: bool,
    },
    Exit(i32),
}

impl Runtime {
    #[inline(always)]
    pub(crate) fn stop(&mut self, pending: Pending) -> Stop {
        self.pending = pending;
        Stop(())
    }

    #[inline(always)]
    pub fn raise(&mut self, exception: Value) -> Stop {
        self.stop(Pending::Raise(exception))
    }

    /// Raises a predefined exception that takes no argument.
    #[inline(always)]
    pub fn raise_constant(&mut self, exception: Predefined) -> Stop {
        self.raise(self.predefined(exception))
    }

    /// Raises a predefined exception with its argument.
    #[cold]
    pub fn raise_with(&mut self, exception: Predefined, argument: Value) -> Stop {
        match self.block(0, [self.predefined(exception), argument]) {
            Ok(exception) => self.raise(exception),
            Err(stop) => stop,
        }
    }

    /// Raises `Failure`, `Invalid_argument` or `Sys_error`.
    #[cold]
    pub fn raise_message(&mut self, exception: Predefined, message: &str) -> Stop {
        match self.string(message.as_bytes()) {
            Ok(message) => self.raise_with(exception, message),
            Err(stop) => stop,
        }
    }

    #[inline(always)]
    pub fn failure(&mut self, message: &str) -> Stop {
        self.raise_message(Predefined::Failure, message)
    }

    #[inline(always)]
    pub fn invalid_argument(&mut self, message: &str) -> Stop {
        self.raise_message(Predefined::InvalidArgument, message)
    }

    /// Has the interpreter collect, after which the primitive counts as having returned unit.
    #[inline(always)]
    pub(crate) fn collect_and_return(&mut self, full: bool) -> Stop {
        crate::Part::ForcedCollections.require();
        self.stop(Pending::Collect { full })
    }

    /// Ends the program at once, without its exit handlers.
    #[inline(always)]
    pub fn exit(&mut self, status: i32) -> Stop {
        self.stop(Pending::Exit(status))
    }

    /// Counts one turn of a loop that cyclic data could make endless, so that a bounded run ends.
    /// It costs nothing on a device.
    #[inline(always)]
    pub fn step(&mut self) -> Result<()> {
        #[cfg(feature = "host")]
        match self.fuel.checked_sub(1) {
            Some(fuel) => self.fuel = fuel,
            None => return Err(self.exit(crate::host::STOPPED)),
        }
        Ok(())
    }
}
