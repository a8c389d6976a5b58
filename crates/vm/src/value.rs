//! An OCaml value: a 31-bit int shifted over a set low bit, or the address of a block.

/// A 32-bit word that the collector understands, on every host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Value(pub(crate) u32);

impl Value {
    /// Also `false`, `[]` and `None`.
    pub const UNIT: Self = Self::int(0);
    pub const MAX_INT: i32 = (1 << 30) - 1;
    pub const MIN_INT: i32 = -(1 << 30);

    /// The low 31 bits of `number`, as an int.
    #[inline(always)]
    pub const fn int(number: i32) -> Self {
        Self((number << 1 | 1) as u32)
    }

    #[inline(always)]
    pub const fn bool(truth: bool) -> Self {
        Self(if truth { 3 } else { 1 })
    }

    /// # Safety
    /// The bits are an int's, or what [`Self::bits`] gave since the last collection.
    #[inline(always)]
    pub const unsafe fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline(always)]
    pub const fn is_int(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub const fn is_block(self) -> bool {
        !self.is_int()
    }

    #[inline(always)]
    pub const fn as_int(self) -> i32 {
        self.0 as i32 >> 1
    }

    #[inline(always)]
    pub const fn as_bool(self) -> bool {
        self.0 != Self::UNIT.0
    }

    /// The address of a field.
    #[inline(always)]
    pub(crate) const fn address_of(self, index: u32) -> u32 {
        self.0.wrapping_add(index.wrapping_mul(4))
    }
}
