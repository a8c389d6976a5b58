//! The handlers of the computed instructions, written from their trees.

#![allow(non_snake_case)]

use super::{Registers, Way, calls, unwind};
use crate::memory::opaque;
use crate::operations::{Context, apply};
use crate::{Runtime, Value};
use core::hint::select_unpredictable;
use ocaml_riot_image::{Field, Opcode, for_each_instruction};

macro_rules! input {
    (Pair, $registers:ident, $offset:expr) => {
        $registers.pair($offset)
    };
    ($kind:ident, $registers:ident, $offset:expr) => {
        $registers.word(Field::$kind, $offset)
    };
}

macro_rules! evaluate {
    ($context:ident $failed:lifetime $input:ident) => { $input };
    ($context:ident $failed:lifetime $operation:ident($($operand:ident $(($($inner:tt)*))?),*)) => {{
        // Operands come first, so that the context is borrowed for one call at a time.
        let operands = ($(evaluate!($context $failed $operand $(($($inner)*))?),)*);
        match call!($operation $context operands $($operand)*) {
            Ok(result) => result,
            Err(fault) => break $failed fault,
        }
    }};
}

macro_rules! call {
    ($f:ident $c:ident $t:ident $_0:ident) => {
        apply::$f($c, $t.0)
    };
    ($f:ident $c:ident $t:ident $_0:ident $_1:ident) => {
        apply::$f($c, $t.0, $t.1)
    };
    ($f:ident $c:ident $t:ident $_0:ident $_1:ident $_2:ident) => {
        apply::$f($c, $t.0, $t.1, $t.2)
    };
    ($f:ident $c:ident $t:ident $_0:ident $_1:ident $_2:ident $_3:ident) => {
        apply::$f($c, $t.0, $t.1, $t.2, $t.3)
    };
    ($f:ident $c:ident $t:ident $_0:ident $_1:ident $_2:ident $_3:ident $_4:ident) => {
        apply::$f($c, $t.0, $t.1, $t.2, $t.3, $t.4)
    };
    ($f:ident $c:ident $t:ident $($_six:ident)*) => {
        apply::$f($c, $t.0, $t.1, $t.2, $t.3, $t.4, $t.5)
    };
}

/// Does what a form says with `result`. The instruction's inputs end at `end`.
macro_rules! conclude {
    (Set $registers:ident $runtime:ident $end:ident $result:ident) => {
        $registers.finish($end, $result)
    };
    (New $registers:ident $runtime:ident $end:ident $result:ident) => {
        $registers.finish($end + 2, $result)
    };
    (Run $registers:ident $runtime:ident $end:ident $result:ident) => {{
        let () = $result;
        $registers.skip($end)
    }};
    (When $registers:ident $runtime:ident $end:ident $result:ident) => {
        branch($registers, $end, Value($result).as_bool())
    };
    (Unless $registers:ident $runtime:ident $end:ident $result:ident) => {
        branch($registers, $end, !Value($result).as_bool())
    };
    (Return $registers:ident $runtime:ident $end:ident $result:ident) => {
        calls::finish_call($registers, $runtime, $result)
    };
}

#[inline(always)]
pub(super) fn branch(registers: &mut Registers, target: isize, taken: bool) -> Way {
    // These are the Cortex-M3 and its successors, which can choose without a jump of their own.
    if cfg!(all(target_arch = "arm", target_has_atomic = "32")) {
        let jump = opaque(registers.operand::<i16>(target) as u32) as isize;
        return registers.skip(select_unpredictable(taken, jump, target + 2));
    }
    if taken {
        registers.jump(target)
    } else {
        registers.skip(target + 2)
    }
}

macro_rules! define {
    (control $_control:tt
     computed { $($form:ident $name:ident($($input:ident: $kind:ident),*) = $root:ident $(($($operands:tt)*))?;)* }) => {$(
        #[inline(always)]
        #[allow(unreachable_code, unused_labels, unused_variables, clippy::let_unit_value, clippy::diverging_sub_expression)]
        pub fn $name(registers: &mut Registers, runtime: &mut Runtime) -> Way {
            #[allow(non_camel_case_types)]
            enum Inputs { $($input,)* End }
            let end = const { Opcode::$name.offset(Inputs::End as usize) as isize };
            $(let $input = input!($kind, registers, const { Opcode::$name.offset(Inputs::$input as usize) as isize });)*
            let fault = 'failed: {
                let context = &mut Context { frame: runtime.address(registers.frame), runtime: &mut *runtime };
                let result = evaluate!(context 'failed $root $(($($operands)*))?);
                return conclude!($form registers runtime end result);
            };
            registers.divert(unwind::fail(*registers, runtime, fault, end))
        }
    )*};
}

for_each_instruction!(define);
