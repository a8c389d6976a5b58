//! The basic operations. The compiler's IR is made of them, each instruction that computes is
//! a tree of them, and the VM gives each its meaning in one function of the same name.

/// What a word or a pair of words holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Repr {
    /// An OCaml value, which the collector traces.
    Value,
    /// 32 untagged bits: an `int32`, or a single, which is a `Float32.t`.
    Raw,
    /// An unboxed float or `int64`, in two slots.
    Pair,
    /// No result.
    Nothing,
}

impl Repr {
    /// How many slots it takes.
    pub const fn slots(self) -> usize {
        match self {
            Self::Value | Self::Raw => 1,
            Self::Pair => 2,
            Self::Nothing => 0,
        }
    }
}

/// What an operation depends on and does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A function of its operands' bits.
    Pure,
    /// Reads a part of a block that never changes.
    Load,
    /// Reads a part of a block that may change.
    Read,
    /// May raise, and does nothing else.
    Check,
    Write,
    /// May allocate, and does nothing else.
    Allocate,
}

/// Calls a macro with every operation, as `Class name(operands) -> result;`.
///
/// An index, a size, a tag and a shift count are tagged ints. The `*_bound` checks return
/// their index, so that the access which they guard depends on them.
#[macro_export]
macro_rules! for_each_operation {
    ($callback:ident) => {
        $callback! {
            Pure add(Value, Value) -> Value;
            Pure sub(Value, Value) -> Value;
            Pure mul(Value, Value) -> Value;
            Check div(Value, Value) -> Value;
            Check rem(Value, Value) -> Value;
            Pure and(Value, Value) -> Value;
            Pure or(Value, Value) -> Value;
            Pure xor(Value, Value) -> Value;
            Pure lsl(Value, Value) -> Value;
            Pure lsr(Value, Value) -> Value;
            Pure asr(Value, Value) -> Value;
            Pure not(Value) -> Value;
            Pure is_int(Value) -> Value;
            Pure eq(Value, Value) -> Value;
            Pure lt(Value, Value) -> Value;
            Pure below(Value, Value) -> Value;
            Pure order(Value, Value) -> Value;

            Pure add32(Raw, Raw) -> Raw;
            Pure sub32(Raw, Raw) -> Raw;
            Pure mul32(Raw, Raw) -> Raw;
            Pure and32(Raw, Raw) -> Raw;
            Pure or32(Raw, Raw) -> Raw;
            Pure xor32(Raw, Raw) -> Raw;
            Pure lsl32(Raw, Value) -> Raw;
            Pure lsr32(Raw, Value) -> Raw;
            Pure asr32(Raw, Value) -> Raw;
            Pure eq32(Raw, Raw) -> Value;
            Pure lt32(Raw, Raw) -> Value;
            Pure untag(Value) -> Raw;
            Pure retag(Raw) -> Value;

            Pure add64(Pair, Pair) -> Pair;
            Pure sub64(Pair, Pair) -> Pair;
            Pure mul64(Pair, Pair) -> Pair;
            Pure and64(Pair, Pair) -> Pair;
            Pure or64(Pair, Pair) -> Pair;
            Pure xor64(Pair, Pair) -> Pair;
            Pure lsl64(Pair, Value) -> Pair;
            Pure lsr64(Pair, Value) -> Pair;
            Pure asr64(Pair, Value) -> Pair;
            Pure eq64(Pair, Pair) -> Value;
            Pure lt64(Pair, Pair) -> Value;
            Pure widen(Raw) -> Pair;
            Pure narrow(Pair) -> Raw;

            Pure float_add(Pair, Pair) -> Pair;
            Pure float_sub(Pair, Pair) -> Pair;
            Pure float_mul(Pair, Pair) -> Pair;
            Pure float_div(Pair, Pair) -> Pair;
            Pure float_neg(Pair) -> Pair;
            Pure float_abs(Pair) -> Pair;
            Pure float_eq(Pair, Pair) -> Value;
            Pure float_lt(Pair, Pair) -> Value;
            Pure float_le(Pair, Pair) -> Value;
            Pure float_of_int(Value) -> Pair;
            Pure int_of_float(Pair) -> Value;

            Pure single_add(Raw, Raw) -> Raw;
            Pure single_sub(Raw, Raw) -> Raw;
            Pure single_mul(Raw, Raw) -> Raw;
            Pure single_div(Raw, Raw) -> Raw;
            Pure single_eq(Raw, Raw) -> Value;
            Pure single_lt(Raw, Raw) -> Value;
            Pure single_le(Raw, Raw) -> Value;
            Pure single_of_int(Value) -> Raw;
            Read single_field(Value, Value) -> Raw;
            Check single_bound(Value, Value) -> Value;
            Write set_single_field(Value, Value, Raw) -> Nothing;

            Load size(Value) -> Value;
            Load array_length(Value) -> Value;
            Load string_length(Value) -> Value;
            Load unbox_float(Value) -> Pair;
            Load unbox32(Value) -> Raw;
            Load unbox64(Value) -> Pair;
            Read method(Value, Value) -> Value;
            Read block_tag(Value) -> Value;
            Read any_tag(Value) -> Value;
            Read field(Value, Value) -> Value;
            Read float_field(Value, Value) -> Pair;
            Read get8(Value, Value) -> Value;
            Read get16(Value, Value) -> Value;
            Read get32(Value, Value) -> Raw;
            Read get64(Value, Value) -> Pair;

            Check field_bound(Value, Value) -> Value;
            Check float_bound(Value, Value) -> Value;
            Check any_bound(Value, Value) -> Value;
            Check byte_bound(Value, Value) -> Value;
            Check span_bound(Value, Value, Value) -> Value;

            Write set_field(Value, Value, Value) -> Nothing;
            Write store_field(Value, Value, Value) -> Nothing;
            Write set_float_field(Value, Value, Pair) -> Nothing;
            Write set_any(Value, Value, Value) -> Nothing;
            Write set8(Value, Value, Value) -> Nothing;
            Write set16(Value, Value, Value) -> Nothing;
            Write set32(Value, Value, Raw) -> Nothing;
            Write set64(Value, Value, Pair) -> Nothing;

            Allocate block1(Value, Value) -> Value;
            Allocate block2(Value, Value, Value) -> Value;
            Allocate block3(Value, Value, Value, Value) -> Value;
            Allocate block4(Value, Value, Value, Value, Value) -> Value;
            Allocate block5(Value, Value, Value, Value, Value, Value) -> Value;
            Allocate blank(Value, Value) -> Value;
            Allocate box_float(Pair) -> Value;
            Allocate box32(Value, Raw) -> Value;
            Allocate box64(Pair) -> Value;
            Allocate get_any(Value, Value) -> Value;
        }
    };
}

macro_rules! define {
    ($($class:ident $name:ident($($operand:ident),*) -> $result:ident;)*) => {
        /// A basic operation. The VM's function of the same name documents it.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Operation { $($name),* }

        impl Operation {
            pub const fn class(self) -> Class {
                match self { $(Self::$name => Class::$class),* }
            }

            pub const fn operands(self) -> &'static [Repr] {
                match self { $(Self::$name => &[$(Repr::$operand),*]),* }
            }

            pub const fn result(self) -> Repr {
                match self { $(Self::$name => Repr::$result),* }
            }
        }
    };
}

for_each_operation!(define);
