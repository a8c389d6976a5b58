//! The `Marshal` format, in which `ocamlc` writes every section but code and primitives.
//!
//! A value is checked once, and then read where it lies: DBUG can be tens of megabytes, of which
//! little is needed. All that is kept is where each object starts and ends.

use std::ops::Range;

use ocaml_riot_vm::prims::marshal::format::{self, code, name};
use ocaml_riot_vm::tag;

use super::error::Flaw;

/// An OCaml value in the executable's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    /// A 64-bit compiler may write integers that do not fit the target's 31 bits.
    Int(i64),
    /// An index into [`Executable::data`](super::Executable::data). Equal indices are one object.
    Datum(u32),
}

/// A heap object, without the fields that follow a block in the input.
#[derive(Clone, Copy, Debug)]
pub(super) enum Node<'a> {
    Block { tag: u8, size: usize },
    String(&'a [u8]),
    Float(f64),
    FloatArray { bytes: &'a [u8], big_endian: bool },
    Int32(i32),
    Int64(i64),
    Nativeint(i64),
}

/// What stands in the input for one item.
enum Token<'a> {
    Int(i64),
    /// An earlier object, so many objects back.
    Shared(usize),
    /// The empty block of this tag, which does not count as an object.
    Atom(u8),
    Object(Node<'a>),
}

/// One checked value. [`Item::Datum`] counts its objects, and then its atoms. It may be cyclic.
pub(super) struct Graph<'a> {
    body: &'a [u8],
    /// The bytes of each object, with those of the objects that first appear in its fields.
    objects: Vec<Range<u32>>,
    /// The tags of the empty blocks.
    atoms: Vec<u8>,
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
        match u32::from_be_bytes(self.array()?) {
            format::MAGIC => {}
            format::MAGIC_COMPRESSED => return Err(Flaw::new("a value is compressed")),
            format::MAGIC_LARGE => return Err(Flaw::new("a value is larger than 4 GiB")),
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

/// Reads one token.
fn token<'a>(input: &mut Input<'a>) -> Result<Token<'a>, Flaw> {
    let [code] = input.array()?;
    let node = match code {
        code::SMALL_BLOCK.. => return block(code & 15, usize::from(code >> 4 & 7)),
        code::SMALL_INT.. => return Ok(Token::Int((code - code::SMALL_INT).into())),
        code::SMALL_STRING.. => Node::String(input.take((code - code::SMALL_STRING).into())?),
        code::INT8 => return Ok(Token::Int(i8::from_be_bytes(input.array()?).into())),
        code::INT16 => return Ok(Token::Int(i16::from_be_bytes(input.array()?).into())),
        code::INT32 => return Ok(Token::Int(i32::from_be_bytes(input.array()?).into())),
        code::INT64 => return Ok(Token::Int(i64::from_be_bytes(input.array()?))),
        code::SHARED8 => return input.unsigned::<1>().map(Token::Shared),
        code::SHARED16 => return input.unsigned::<2>().map(Token::Shared),
        code::SHARED32 => return input.unsigned::<4>().map(Token::Shared),
        code::BLOCK32 | code::BLOCK64 => {
            let header = if code == code::BLOCK32 {
                input.unsigned::<4>()?
            } else {
                input.unsigned::<8>()?
            };
            return block(header as u8, header >> 10);
        }
        code::STRING8 | code::STRING32 => {
            let len = if code == code::STRING8 {
                input.unsigned::<1>()?
            } else {
                input.unsigned::<4>()?
            };
            Node::String(input.take(len)?)
        }
        code::FLOAT_BIG_ENDIAN | code::FLOAT => {
            Node::Float(float(input.array()?, code == code::FLOAT_BIG_ENDIAN))
        }
        code::FLOATS8_BIG_ENDIAN | code::FLOATS8 | code::FLOATS32_BIG_ENDIAN | code::FLOATS32 => {
            let is_short = matches!(code, code::FLOATS8_BIG_ENDIAN | code::FLOATS8);
            let len = if is_short {
                input.unsigned::<1>()?
            } else {
                input.unsigned::<4>()?
            };
            Node::FloatArray {
                bytes: input.take(len.saturating_mul(8))?,
                big_endian: matches!(code, code::FLOATS8_BIG_ENDIAN | code::FLOATS32_BIG_ENDIAN),
            }
        }
        code::CUSTOM | code::CUSTOM_FIXED => boxed_integer(input)?,
        _ => {
            return Err(Flaw::new(format!(
                "a value has the unknown code {code:#04x}"
            )));
        }
    };
    Ok(Token::Object(node))
}

/// The tag of a pointer into a set of closures, which only the stock runtime has.
const INFIX_TAG: u8 = 249;

fn block<'a>(tag: u8, size: usize) -> Result<Token<'a>, Flaw> {
    match (tag, size) {
        (_, 0) => Ok(Token::Atom(tag)),
        // Closures and raw data cannot be spelled as a list of fields.
        (tag::CLOSURE | INFIX_TAG | tag::ABSTRACT.., _) => {
            Err(Flaw::new(format!("a block has the reserved tag {tag}")))
        }
        _ => Ok(Token::Object(Node::Block { tag, size })),
    }
}

impl<'a> Graph<'a> {
    /// Checks the next value of `section`, and gives it with its root.
    pub fn load(section: &mut Input<'a>) -> Result<(Self, Item), Flaw> {
        let mut input = section.value()?;
        let mut graph = Self {
            body: input.0,
            objects: Vec::new(),
            atoms: Vec::new(),
        };
        // The blocks that are being read, and how many fields each still lacks.
        let mut open = Vec::<(usize, usize)>::new();
        loop {
            let start = graph.offset(&input);
            match token(&mut input)? {
                Token::Shared(distance) if !(1..=graph.objects.len()).contains(&distance) => {
                    return Err(Flaw::new("a value refers to an object that does not exist"));
                }
                Token::Atom(tag) if !graph.atoms.contains(&tag) => graph.atoms.push(tag),
                Token::Object(node) => {
                    graph.objects.push(start..graph.offset(&input));
                    if let Node::Block { size, .. } = node {
                        open.push((graph.objects.len() - 1, size));
                        continue;
                    }
                }
                _ => {}
            }
            // An item is complete, and with it each block whose last field it ends.
            while let Some((index, _)) = open.pop_if(|&mut (_, lacking)| lacking == 1) {
                graph.objects[index].end = graph.offset(&input);
            }
            match open.last_mut() {
                Some((_, lacking)) => *lacking -= 1,
                None => break,
            }
        }
        let root = graph.next_item(&mut Input(graph.body), &mut 0);
        Ok((graph, root.ok_or_else(ends_early)?))
    }

    fn offset(&self, input: &Input) -> u32 {
        (self.body.len() - input.0.len()) as u32
    }

    fn input_at(&self, offset: u32) -> Input<'a> {
        Input(&self.body[offset as usize..])
    }

    /// Steps over one whole item. `seen` counts the objects that come before `input`.
    fn next_item(&self, input: &mut Input<'a>, seen: &mut usize) -> Option<Item> {
        let index = match token(input).ok()? {
            Token::Int(int) => return Some(Item::Int(int)),
            Token::Shared(distance) => *seen - distance,
            Token::Atom(tag) => self.objects.len() + self.atoms.iter().position(|&t| t == tag)?,
            Token::Object(_) => {
                let (index, bytes) = (*seen, &self.objects[*seen]);
                *input = self.input_at(bytes.end);
                // Each object within it takes a byte at least.
                let within = &self.objects[index..self.objects.len().min(index + bytes.len())];
                *seen += within.partition_point(|object| object.start < bytes.end);
                index
            }
        };
        Some(Item::Datum(index as u32))
    }

    /// Every object and atom, in the order of their numbers.
    pub fn data(&self) -> impl ExactSizeIterator<Item = Item> + use<> {
        (0..(self.objects.len() + self.atoms.len()) as u32).map(Item::Datum)
    }

    /// What `item` is unless it is an int, and its fields.
    pub fn open(&self, item: Item) -> Option<(Node<'a>, impl Iterator<Item = Item>)> {
        let Item::Datum(index) = item else {
            return None;
        };
        let (index, mut input) = (index as usize, Input(&[]));
        let node = match index.checked_sub(self.objects.len()) {
            Some(atom) => Node::Block {
                tag: self.atoms[atom],
                size: 0,
            },
            None => {
                input = self.input_at(self.objects[index].start);
                match token(&mut input) {
                    Ok(Token::Object(node)) => node,
                    _ => return None,
                }
            }
        };
        let size = match node {
            Node::Block { size, .. } => size,
            _ => 0,
        };
        let mut seen = index + 1;
        let fields = (0..size).map_while(move |_| self.next_item(&mut input, &mut seen));
        Some((node, fields))
    }

    /// The first `N` fields of `item`, if it has so many.
    pub fn fields<const N: usize>(&self, item: Item) -> Option<[Item; N]> {
        let (_, mut fields) = self.open(item)?;
        let mut first = [Item::Int(0); N];
        for field in &mut first {
            *field = fields.next()?;
        }
        Some(first)
    }

    /// `item`, if it is a string, cut to the longest plausible name or path. That keeps copies of a
    /// shared string from multiplying it.
    pub fn name(&self, item: Item) -> Option<&'a [u8]> {
        match self.open(item)?.0 {
            Node::String(bytes) => Some(&bytes[..bytes.len().min(1024)]),
            _ => None,
        }
    }
}

fn boxed_integer<'a>(input: &mut Input<'a>) -> Result<Node<'a>, Flaw> {
    let int32 = |input: &mut Input| input.array().map(i32::from_be_bytes);
    let int64 = |input: &mut Input| input.array().map(i64::from_be_bytes);
    match input.take(name::INT32.len())? {
        name::INT32 => int32(input).map(Node::Int32),
        name::INT64 => int64(input).map(Node::Int64),
        name::NATIVEINT => match input.array()? {
            [1] => int32(input).map(|n| Node::Nativeint(n.into())),
            [2] => int64(input).map(Node::Nativeint),
            _ => Err(Flaw::new("a nativeint has an unknown width")),
        },
        _ => Err(Flaw::new("a custom block is not a boxed integer")),
    }
}
