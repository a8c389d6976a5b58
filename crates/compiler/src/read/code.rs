//! Decodes CODE. Opcodes 0 to 148 mean the same from OCaml 4.12 to 5.4, and OCaml 5 adds four.

use super::error::Flaw;
use super::instr::{Arith, Comparison, Instr, RaiseKind};

/// What the other sections allow the code to refer to.
pub(super) struct Limits {
    pub globals: usize,
    pub primitives: usize,
    pub has_effects: bool,
}

/// Above any slot count or field index: a block of the target has fewer words than this.
const MAX_COUNT: u32 = 1 << 22;

const ARITH: [Arith; 11] = {
    use Arith::*;
    [Add, Sub, Mul, Div, Mod, And, Or, Xor, Lsl, Lsr, Asr]
};
const SIGNED_COMPARISONS: [Comparison; 6] = {
    use Comparison::*;
    [Eq, Ne, Lt, Le, Gt, Ge]
};

pub(super) fn decode(body: &[u8], limits: &Limits) -> Result<Vec<(u32, Instr)>, Flaw> {
    let (words, []) = body.as_chunks() else {
        return Err(Flaw::new("the last word is incomplete"));
    };
    let mut decoder = Decoder {
        words,
        limits,
        start: 0,
        next: 0,
        code: Vec::with_capacity(words.len()),
    };
    let mut is_start = vec![false; words.len()];
    while let Some(starts_here) = is_start.get_mut(decoder.next as usize) {
        *starts_here = true;
        decoder.start = decoder.next;
        let instr = decoder
            .instr()
            .map_err(|cause| flaw(decoder.start, cause))?;
        decoder.emit(instr);
    }
    for (position, instr) in &decoder.code {
        if instr
            .targets()
            .any(|target| is_start.get(target as usize) != Some(&true))
        {
            return Err(flaw(*position, "jumps to where no instruction starts"));
        }
    }
    match decoder.code.last() {
        Some((_, Instr::Stop)) => Ok(decoder.code),
        _ => Err(Flaw::new("the last instruction is not STOP")),
    }
}

fn flaw(position: u32, cause: &str) -> Flaw {
    Flaw::new(format!("the instruction at word {position} {cause}"))
}

type Decoded<T> = Result<T, &'static str>;

struct Decoder<'a> {
    words: &'a [[u8; 4]],
    limits: &'a Limits,
    /// The position of the instruction being decoded.
    start: u32,
    next: u32,
    code: Vec<(u32, Instr)>,
}

impl Decoder<'_> {
    fn emit(&mut self, instr: Instr) {
        self.code.push((self.start, instr));
    }

    /// Emits the leading parts of the next instruction, and returns its last.
    fn instr(&mut self) -> Decoded<Instr> {
        let mut op = self.signed()? as u32;
        if let Some(plain) = without_push(op) {
            self.emit(Instr::Push);
            op = plain;
        }
        Ok(match op {
            0..=7 => Instr::Acc(op),
            8 => Instr::Acc(self.count()?),
            9 | 10 => Instr::Push,
            19 => Instr::Pop(self.count()?),
            20 => Instr::Assign(self.count()?),
            21..=24 => Instr::EnvAcc(op - 20),
            25 => Instr::EnvAcc(self.count()?),
            31 => Instr::PushRetAddr(self.target()?),
            32 => Instr::Apply(self.positive()?),
            33..=35 => Instr::ApplyShort(op - 32),
            36..=39 => {
                let args = if op == 36 { self.positive()? } else { op - 36 };
                match self.count()? {
                    slots if slots < args => return Err("drops fewer slots than it has arguments"),
                    slots => Instr::AppTerm { args, slots },
                }
            }
            40 => Instr::Return(self.count()?),
            41 => Instr::Restart,
            42 => Instr::Grab(self.count()?),
            43 => Instr::Closure {
                captures: self.count()?,
                code: self.target()?,
            },
            44 => {
                let functions = self.positive()?;
                Instr::ClosureRec {
                    captures: self.count()?,
                    codes: self.table(self.next, functions)?,
                }
            }
            45..=47 => Instr::OffsetClosure((op as i32 - 46) * 3),
            48 => Instr::OffsetClosure(self.signed()?),
            53 => Instr::GetGlobal(self.global()?),
            55 => {
                let global = self.global()?;
                self.emit(Instr::GetGlobal(global));
                Instr::GetField(self.count()?)
            }
            57 => Instr::SetGlobal(self.global()?),
            58 => Instr::Atom(0),
            59 => Instr::Atom(self.tag()?),
            62 => Instr::MakeBlock {
                size: self.positive()?,
                tag: self.tag()?,
            },
            63..=65 => Instr::MakeBlock {
                size: op - 62,
                tag: self.tag()?,
            },
            66 => Instr::MakeFloatBlock(self.positive()?),
            67..=70 => Instr::GetField(op - 67),
            71 => Instr::GetField(self.count()?),
            72 => Instr::GetFloatField(self.count()?),
            73..=76 => Instr::SetField(op - 73),
            77 => Instr::SetField(self.count()?),
            78 => Instr::SetFloatField(self.count()?),
            79 => Instr::VectLength,
            80 => Instr::GetVectItem,
            81 => Instr::SetVectItem,
            82 | 148 => Instr::GetBytesChar,
            83 => Instr::SetBytesChar,
            84 => Instr::Branch(self.target()?),
            85 => Instr::BranchIf(self.target()?),
            86 => Instr::BranchIfNot(self.target()?),
            87 => {
                let sizes = self.signed()? as u32;
                let base = self.next;
                Instr::Switch {
                    ints: self.table(base, sizes & 0xffff)?,
                    tags: self.table(base, sizes >> 16)?,
                }
            }
            88 => Instr::BoolNot,
            89 => Instr::PushTrap(self.target()?),
            90 => Instr::PopTrap,
            91 => Instr::Raise(RaiseKind::Regular),
            92 => Instr::CheckSignals,
            93..=97 => Instr::CCall {
                args: op - 92,
                primitive: self.primitive()?,
            },
            98 => Instr::CCall {
                args: self.positive()?,
                primitive: self.primitive()?,
            },
            99..=102 => Instr::Const(op as i32 - 99),
            103 => Instr::Const(self.signed()?),
            109 => Instr::NegInt,
            110..=120 => Instr::Arith(ARITH[op as usize - 110]),
            121..=126 => Instr::Compare(SIGNED_COMPARISONS[op as usize - 121]),
            127 => Instr::OffsetInt(self.signed()?),
            128 => Instr::OffsetRef(self.signed()?),
            129 => Instr::IsInt,
            130 => Instr::GetMethod,
            131..=136 => self.branch_compare(SIGNED_COMPARISONS[op as usize - 131])?,
            137 => Instr::Compare(Comparison::Ult),
            138 => Instr::Compare(Comparison::Uge),
            139 => self.branch_compare(Comparison::Ult)?,
            140 => self.branch_compare(Comparison::Uge)?,
            141 => {
                let label = self.signed()?;
                let _cache = self.signed()?;
                Instr::GetPubMet(label)
            }
            142 => Instr::GetDynMet,
            143 => Instr::Stop,
            146 => Instr::Raise(RaiseKind::Reraise),
            147 => Instr::Raise(RaiseKind::NoTrace),
            149..=152 if !self.limits.has_effects => return Err("belongs to OCaml 5"),
            149 => Instr::Perform,
            150 => Instr::Resume,
            151 => Instr::ResumeTerm(self.count()?),
            152 => Instr::ReperformTerm(self.count()?),
            _ => return Err("has an unknown opcode"),
        })
    }

    fn branch_compare(&mut self, comparison: Comparison) -> Decoded<Instr> {
        Ok(Instr::BranchCompare {
            comparison,
            constant: self.signed()?,
            target: self.target()?,
        })
    }

    fn signed(&mut self) -> Decoded<i32> {
        let word = self
            .words
            .get(self.next as usize)
            .ok_or("runs past the end")?;
        self.next += 1;
        Ok(i32::from_le_bytes(*word))
    }

    fn below(&mut self, limit: usize, cause: &'static str) -> Decoded<u32> {
        let n = self.signed()? as u32;
        if (n as usize) < limit {
            Ok(n)
        } else {
            Err(cause)
        }
    }

    fn count(&mut self) -> Decoded<u32> {
        self.below(MAX_COUNT as usize, "has an operand out of range")
    }

    fn positive(&mut self) -> Decoded<u32> {
        Some(self.count()?)
            .filter(|&n| n > 0)
            .ok_or("has a count of zero")
    }

    fn tag(&mut self) -> Decoded<u8> {
        Ok(self.below(256, "has a tag out of range")? as u8)
    }

    fn global(&mut self) -> Decoded<u32> {
        self.below(self.limits.globals, "names a global that does not exist")
    }

    fn primitive(&mut self) -> Decoded<u32> {
        self.below(
            self.limits.primitives,
            "names a primitive that does not exist",
        )
    }

    /// A target counted from its own operand.
    fn target(&mut self) -> Decoded<u32> {
        let base = self.next;
        Ok(base.wrapping_add_signed(self.signed()?))
    }

    /// `len` targets counted from `base`.
    fn table(&mut self, base: u32, len: u32) -> Decoded<Vec<u32>> {
        (0..len)
            .map(|_| Ok(base.wrapping_add_signed(self.signed()?)))
            .collect()
    }
}

/// For an opcode that pushes the accumulator first, the opcode of what it does next.
fn without_push(op: u32) -> Option<u32> {
    match op {
        11..=18 => Some(op - 10),
        26..=30 | 104..=108 => Some(op - 5),
        49..=52 => Some(op - 4),
        54 | 56 => Some(op - 1),
        60 | 61 => Some(op - 2),
        _ => None,
    }
}
