//! The `Marshal` format, in which `ocamlc` writes every section but code and primitives.
//!
//! Each field takes at least one byte of input, so a block is refused unless the input left can
//! fill it and all the fields still owed to earlier blocks. That bounds allocation by input size.

use std::ops::Range;

use super::{Flaw, Item};

/// A heap object. Contents stay in the input until they are needed: most of DBUG never is.
#[derive(Clone, Debug)]
pub(super) enum Node<'a> {
    Block { tag: u8, fields: Range<u32> },
    String(&'a [u8]),
    Float(f64),
    FloatArray { bytes: &'a [u8], big_endian: bool },
    Int32(i32),
    Int64(i64),
    Nativeint(i64),
}

/// One decoded value, in which [`Item::Datum`] indexes `nodes`. It may be cyclic.
#[derive(Default)]
pub(super) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    fields: Vec<Item>,
    /// The nodes that back-references count, which leaves out empty blocks.
    shareable: Vec<u32>,
}

/// What is left to read of a section.
pub(super) struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8], Flaw> {
        self.0.split_off(..len).ok_or_else(ends_early)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Flaw> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(ends_early)?;
        self.0 = rest;
        Ok(*first)
    }

    /// A big-endian number of `N` bytes.
    pub fn unsigned<const N: usize>(&mut self) -> Result<usize, Flaw> {
        let mut wide = [0; 8];
        wide[8 - N..].copy_from_slice(&self.array::<N>()?);
        usize::try_from(u64::from_be_bytes(wide)).map_err(|_| ends_early())
    }

    /// Skips one marshalled value and returns its body.
    pub fn value(&mut self) -> Result<Input<'a>, Flaw> {
        match self.unsigned::<4>()? {
            0x8495_A6BE => {}
            0x8495_A6BD => return Err(Flaw::new("a value is compressed")),
            0x8495_A6BF => return Err(Flaw::new("a value is larger than 4 GiB")),
            _ => return Err(Flaw::new("a value has no Marshal header")),
        }
        let len = self.unsigned::<4>()?;
        // The object and word counts are only hints.
        self.take(12)?;
        self.take(len).map(Input)
    }
}

fn ends_early() -> Flaw {
    Flaw::new("a value ends early")
}

pub(super) fn float(bytes: [u8; 8], big_endian: bool) -> f64 {
    if big_endian {
        f64::from_be_bytes(bytes)
    } else {
        f64::from_le_bytes(bytes)
    }
}

impl<'a> Graph<'a> {
    /// Replaces the graph with the next value of `section`, and returns its root.
    pub fn load(&mut self, section: &mut Input<'a>) -> Result<Item, Flaw> {
        let mut input = section.value()?;
        self.nodes.clear();
        self.shareable.clear();
        self.fields.clear();
        self.fields.push(Item::Int(0));
        let mut unfilled = Vec::new();
        let mut current = 0..1;
        let mut filled = 0;
        loop {
            let Some(slot) = current.next() else {
                let Some(outer) = unfilled.pop() else {
                    return Ok(self.fields[0]);
                };
                current = outer;
                continue;
            };
            filled += 1;
            let first_new = self.fields.len();
            self.fields[slot] = self.item(&mut input, first_new - filled)?;
            if self.fields.len() > first_new {
                unfilled.push(current);
                current = first_new..self.fields.len();
            }
        }
    }

    /// Reads one item, reserving a block's fields. `owed` fields of earlier blocks are unread.
    fn item(&mut self, input: &mut Input<'a>, owed: usize) -> Result<Item, Flaw> {
        let [code] = input.array()?;
        let node = match code {
            0x80.. => return self.block(code & 15, usize::from(code >> 4 & 7), input, owed),
            0x40.. => return Ok(Item::Int((code & 0x3f).into())),
            0x20.. => Node::String(input.take((code & 0x1f).into())?),
            0x00 => return Ok(Item::Int(i8::from_be_bytes(input.array()?).into())),
            0x01 => return Ok(Item::Int(i16::from_be_bytes(input.array()?).into())),
            0x02 => return Ok(Item::Int(i32::from_be_bytes(input.array()?).into())),
            0x03 => return Ok(Item::Int(i64::from_be_bytes(input.array()?))),
            0x04 => return self.shared(input.unsigned::<1>()?),
            0x05 => return self.shared(input.unsigned::<2>()?),
            0x06 => return self.shared(input.unsigned::<4>()?),
            0x08 | 0x13 => {
                let header = if code == 0x08 {
                    input.unsigned::<4>()?
                } else {
                    input.unsigned::<8>()?
                };
                return self.block(header as u8, header >> 10, input, owed);
            }
            0x09 | 0x0a => {
                let len = if code == 0x09 {
                    input.unsigned::<1>()?
                } else {
                    input.unsigned::<4>()?
                };
                Node::String(input.take(len)?)
            }
            0x0b | 0x0c => Node::Float(float(input.array()?, code == 0x0b)),
            0x0d | 0x0e | 0x0f | 0x07 => {
                let is_short = matches!(code, 0x0d | 0x0e);
                let len = if is_short {
                    input.unsigned::<1>()?
                } else {
                    input.unsigned::<4>()?
                };
                Node::FloatArray {
                    bytes: input.take(len.saturating_mul(8))?,
                    big_endian: matches!(code, 0x0d | 0x0f),
                }
            }
            0x12 | 0x19 => boxed_integer(input)?,
            _ => {
                return Err(Flaw::new(format!(
                    "a value has the unknown code {code:#04x}"
                )));
            }
        };
        self.shareable.push(self.nodes.len() as u32);
        Ok(self.add(node))
    }

    fn block(&mut self, tag: u8, size: usize, input: &Input, owed: usize) -> Result<Item, Flaw> {
        if size.saturating_add(owed) > input.0.len() {
            return Err(ends_early());
        }
        // Closures and raw data cannot be spelled as a list of fields.
        if matches!(tag, 247 | 249 | 251..) && size > 0 {
            return Err(Flaw::new(format!("a block has the reserved tag {tag}")));
        }
        if size > 0 {
            self.shareable.push(self.nodes.len() as u32);
        }
        let start = self.fields.len();
        self.fields.resize(start + size, Item::Int(0));
        let fields = start as u32..self.fields.len() as u32;
        Ok(self.add(Node::Block { tag, fields }))
    }

    fn add(&mut self, node: Node<'a>) -> Item {
        self.nodes.push(node);
        Item::Datum(self.nodes.len() as u32 - 1)
    }

    fn shared(&self, distance: usize) -> Result<Item, Flaw> {
        let index = self.shareable.len().wrapping_sub(distance);
        let node = self.shareable.get(index).copied().map(Item::Datum);
        node.ok_or_else(|| Flaw::new("a value refers to an object that does not exist"))
    }

    pub fn slice(&self, fields: &Range<u32>) -> &[Item] {
        &self.fields[fields.start as usize..fields.end as usize]
    }

    /// The fields of `item`, if it is a block.
    pub fn fields(&self, item: Item) -> Option<&[Item]> {
        match self.node(item)? {
            Node::Block { fields, .. } => Some(self.slice(fields)),
            _ => None,
        }
    }

    /// `item`, if it is a string, cut to the longest plausible name or path. That keeps copies of a
    /// shared string from multiplying it.
    pub fn name(&self, item: Item) -> Option<&'a [u8]> {
        match self.node(item)? {
            Node::String(bytes) => Some(&bytes[..bytes.len().min(1024)]),
            _ => None,
        }
    }

    fn node(&self, item: Item) -> Option<&Node<'a>> {
        match item {
            Item::Datum(index) => self.nodes.get(index as usize),
            Item::Int(_) => None,
        }
    }
}

fn boxed_integer<'a>(input: &mut Input<'a>) -> Result<Node<'a>, Flaw> {
    let int32 = |input: &mut Input| input.array().map(i32::from_be_bytes);
    let int64 = |input: &mut Input| input.array().map(i64::from_be_bytes);
    match &input.array()? {
        b"_i\0" => int32(input).map(Node::Int32),
        b"_j\0" => int64(input).map(Node::Int64),
        b"_n\0" => match input.array()? {
            [1] => int32(input).map(|n| Node::Nativeint(n.into())),
            [2] => int64(input).map(Node::Nativeint),
            _ => Err(Flaw::new("a nativeint has an unknown width")),
        },
        _ => Err(Flaw::new("a custom block is not a boxed integer")),
    }
}
