//! Sets of ints, exact for one int and for the numbers of constructors.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ints {
    /// Bit `n` stands for `n`.
    Small(u64),
    /// One int that is not small.
    One(i32),
    Any,
}

impl Default for Ints {
    fn default() -> Self {
        Self::NONE
    }
}

impl Ints {
    pub const NONE: Self = Self::Small(0);

    pub fn one(int: i32) -> Self {
        if (0..64).contains(&int) {
            Self::Small(1 << int)
        } else {
            Self::One(int)
        }
    }

    pub fn booleans(can_be_false: bool, can_be_true: bool) -> Self {
        Self::Small(u64::from(can_be_false) | u64::from(can_be_true) << 1)
    }

    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Small(a), Self::Small(b)) => Self::Small(a | b),
            (Self::NONE, any) | (any, Self::NONE) => any,
            _ if self == other => self,
            _ => Self::Any,
        }
    }

    pub fn intersection(self, other: Self) -> Self {
        match (self, other) {
            (Self::Small(a), Self::Small(b)) => Self::Small(a & b),
            (Self::Any, any) | (any, Self::Any) => any,
            _ if self == other => self,
            _ => Self::NONE,
        }
    }

    /// A set that has at least the members which are not `int`.
    pub fn without(self, int: i32) -> Self {
        match (self, Self::one(int)) {
            (Self::Small(a), Self::Small(b)) => Self::Small(a & !b),
            (a, b) if a == b => Self::NONE,
            _ => self,
        }
    }

    pub fn contains(self, int: i32) -> bool {
        self.intersection(Self::one(int)) != Self::NONE
    }

    pub fn single(self) -> Option<i32> {
        match self {
            Self::Small(bits) if bits.is_power_of_two() => Some(bits.trailing_zeros() as i32),
            Self::One(int) => Some(int),
            _ => None,
        }
    }

    /// The members, unless there may be any.
    pub fn members(self) -> Option<impl Iterator<Item = i32>> {
        let (bits, other) = match self {
            Self::Small(bits) => (bits, None),
            Self::One(int) => (0, Some(int)),
            Self::Any => return None,
        };
        Some(
            (0..64 - bits.leading_zeros() as i32)
                .filter(move |int| bits >> int & 1 == 1)
                .chain(other),
        )
    }
}
