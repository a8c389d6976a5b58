//! Compares the values of a run with what the analysis found. See [`facts`](crate::facts).
//!
//! Each block of the heap carries a label, which names its site. A block that an instruction makes
//! gets it at once. One that the VM makes gets it where it is first seen, from the sites that the
//! analysis expects there.

use super::heap::Write;
use super::*;
use ocaml_riot_image::block::{kind, tag};
use ocaml_riot_vm::Value;
use ocaml_riot_vm::host::{Block, Onlooker};
use std::hash::Hasher;

/// How many words of a block are compared before and after a primitive.
const COMPARED_WORDS: usize = 64;

const NO_LABEL: usize = usize::MAX;

/// What the analysis says about the value that a probe shows.
#[derive(Clone, Copy, Debug)]
pub enum Claim {
    /// No run gets here.
    Unreached,
    /// It is among the values of the node.
    Holds(Node),
    /// It is a new block, of the node's one site.
    Makes(Node),
    /// It is a new copy of the value remembered, and among those of the node.
    Copies(Node),
    /// It picks an edge out of this block that can be taken.
    Branches(FunctionId, Label),
    /// It is a block that may be written in this way.
    Writes(Write),
    /// It has this field. If the node is used, so is that field, or every field.
    Reads(Option<u32>, Node),
    /// It is tested against the value remembered, so neither may be shared with an equal one.
    Compares,
    /// Nothing: it is for the next claim.
    Remember,
    /// It is passed to a primitive, at this position.
    Lends(usize),
    /// The primitive has left it as it was, unless it may be written.
    GetsBack(usize),
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Int,
    /// A primitive whose result is *unknown*.
    Unknown,
    /// With whether passes may replace the block by an equal one.
    Site(SiteId, bool),
    /// A static object that the analysis never got to.
    Missed,
}

impl Origin {
    fn to_label(self) -> usize {
        match self {
            Self::Site(site, is_shareable) => 1 + 2 * site.0 as usize + usize::from(is_shareable),
            _ => 0,
        }
    }

    fn from_label(label: usize) -> Self {
        label.checked_sub(1).map_or(Self::Unknown, |bits| {
            Self::Site(SiteId(bits as u32 / 2), bits % 2 == 1)
        })
    }
}

pub struct Judge<'a> {
    flow: &'a Flow,
    program: &'a Program,
    /// The static objects, by address.
    statics: FxHashMap<u32, ObjectId>,
    /// The code address of the VM's partial applications.
    partial: u32,
    /// The origin and the tag of the value that was last remembered.
    remembered: (Option<Origin>, Option<u8>),
    /// The digest of each argument of the running primitive, if it is said never to be written.
    lent: FxHashMap<usize, Option<u64>>,
}

/// What contradicts the analysis, in words.
type Finding = Result<(), String>;

fn require(holds: bool, finding: impl FnOnce() -> String) -> Finding {
    if holds { Ok(()) } else { Err(finding()) }
}

impl<'a> Judge<'a> {
    pub fn new(
        flow: &'a Flow,
        program: &'a Program,
        statics: FxHashMap<u32, ObjectId>,
        partial: u32,
        run: &mut Onlooker,
    ) -> Self {
        run.label_next(NO_LABEL);
        Self {
            flow,
            program,
            statics,
            partial,
            remembered: (None, None),
            lent: FxHashMap::default(),
        }
    }

    pub fn test(&mut self, run: &mut Onlooker, claim: Claim, value: Value) -> Finding {
        let flow = self.flow;
        let origin = self.origin(run, value);
        let site = match origin {
            Some(Origin::Site(id, _)) => Some(&flow.sites[id]),
            _ => None,
        };
        let tag = run.view().block(value).map(Block::tag);
        match claim {
            Claim::Unreached => return Err("code runs that was found unreachable".into()),
            Claim::Holds(node) => return self.holds(run, node, value, origin),
            Claim::Makes(node) => {
                let id = flow.sets[node].sites[0];
                let may_share =
                    flow.sites[id].shape.is_interchangeable() && !flow.has_identity(node);
                run.relabel(value, Origin::Site(id, may_share).to_label());
            }
            Claim::Copies(node) => {
                if let (None, Some(Origin::Site(id, _))) = (origin, self.remembered.0)
                    && let Some(copies) = flow.sites[id].copies
                    && flow.sets[node].sites.contains(&copies)
                {
                    run.relabel(value, Origin::Site(copies, false).to_label());
                }
                return self.test(run, Claim::Holds(node), value);
            }
            Claim::Branches(function, label) => {
                let edge = match self.program.functions[function].blocks[label].end.exit {
                    Exit::Switch(_) if value.is_int() => value.as_int() as usize,
                    Exit::Switch(ints) => ints as usize + usize::from(tag.unwrap_or(0)),
                    _ => usize::from(!value.as_bool()),
                };
                return require(flow.functions[&function].takes(label, edge), || {
                    let value = describe(run, value);
                    format!("{value} takes a branch that was found never to be taken")
                });
            }
            Claim::Writes(write) => {
                return require(site.is_none_or(|site| site.allows(write)), || {
                    let block = describe(run, value);
                    format!("{block} is written where it was found never to change")
                });
            }
            Claim::Reads(index, to) => {
                // A static block is named by no variable, so this may be the only look at it.
                self.keeps_shape(run, value, origin)?;
                // The host would read some other word, where a board faults.
                let size = run.view().block(value).map(Block::size);
                require(
                    size.is_some_and(|size| index.is_none_or(|index| index < size)),
                    || format!("a field is read that {} lacks", describe(run, value)),
                )?;
                let is_kept = |site: &Site| site.nodes(index).all(|field| flow.is_used(field));
                return require(!flow.is_used(to) || site.is_none_or(is_kept), || {
                    let block = describe(run, value);
                    format!("a field of {block} is used that was found unused")
                });
            }
            Claim::Compares => {
                let may_share = |origin| matches!(origin, Some(Origin::Site(_, true)));
                let (other, other_tag) = self.remembered;
                return require(
                    tag != other_tag || !may_share(origin) && !may_share(other),
                    || {
                        let block = describe(run, value);
                        format!(
                            "{block} is compared physically, but its identity was found not to matter"
                        )
                    },
                );
            }
            Claim::Remember => self.remembered = (origin, tag),
            Claim::Lends(position) | Claim::GetsBack(position) => {
                let is_fixed = site.is_some_and(|site| !site.written);
                let digest = is_fixed.then(|| self.digest(run, value));
                let earlier = self.lent.insert(position, digest);
                return require(
                    matches!(claim, Claim::Lends(_)) || earlier == Some(digest),
                    || {
                        let block = describe(run, value);
                        format!("a primitive changes {block} that was found never to change")
                    },
                );
            }
        }
        Ok(())
    }

    /// Gives `None` for a block of the VM's making that has no label yet.
    fn origin(&self, run: &mut Onlooker, value: Value) -> Option<Origin> {
        if value.is_int() {
            return Some(Origin::Int);
        }
        if run.view().is_in_heap(value) {
            return run
                .label(value)
                .filter(|&label| label != NO_LABEL)
                .map(Origin::from_label);
        }
        Some(match self.statics.get(&value.bits()) {
            Some(&object) => {
                self.flow.statics[object].map_or(Origin::Missed, |site| Origin::Site(site, false))
            }
            // The analysis takes the address of code, or a word of a string, for any int.
            None => Origin::Unknown,
        })
    }

    /// The site among those of `set` that a block of the VM's making belongs to.
    fn recognise(&self, run: &mut Onlooker, set: &Set, block: Value) -> Option<Origin> {
        let content = run.view().block(block)?;
        let (tag, size, first, second) = (
            content.tag(),
            content.size(),
            content.field(0),
            content.field(1),
        );
        if tag == tag::CLOSURE && first?.bits() == self.partial {
            let held = size as usize - 2;
            if let Some(Origin::Site(closure, _)) = self.origin(run, second?)
                && let Some(site) = self.flow.partials.get(&(closure, held))
                && set.sites.contains(site)
            {
                return Some(Origin::Site(*site, false));
            }
        }
        if set.unknown {
            return Some(Origin::Unknown);
        }
        let site = set.sites.iter().find(|&&id| {
            let site = &self.flow.sites[id];
            // The VM's exceptions differ only in their constructors.
            let is_exception = !site.summary && site.shape == Shape::Tag(0);
            site.is_runtime
                && has_shape(run, block, site)
                && (!is_exception || {
                    let constructor = first.and_then(|first| self.origin(run, first));
                    self.admits(&self.flow.sets[site.fields[0].0], constructor, block)
                })
        });
        site.map(|&id| Origin::Site(id, false))
    }

    fn admits(&self, set: &Set, origin: Option<Origin>, value: Value) -> bool {
        match origin {
            Some(Origin::Int) => set.all_ints().contains(value.as_int()),
            Some(Origin::Site(id, _)) => {
                set.sites.binary_search(&id).is_ok() || set.unknown && self.flow.sites[id].escaped
            }
            Some(Origin::Unknown) | None => set.unknown,
            Some(Origin::Missed) => false,
        }
    }

    fn holds(
        &self,
        run: &mut Onlooker,
        node: Node,
        value: Value,
        mut origin: Option<Origin>,
    ) -> Finding {
        let set = &self.flow.sets[node];
        if origin.is_none() {
            origin = self.recognise(run, set, value);
            origin.inspect(|origin| run.relabel(value, origin.to_label()));
        }
        let is_raw_word = origin == Some(Origin::Unknown) && !run.view().is_in_heap(value);
        // Any primitive may give the empty array, which nothing can be done to.
        let is_admitted = self.admits(set, origin, value)
            || is_raw_word && set.ints == Ints::Any
            || set.unknown
                && self.statics.get(&value.bits()) == Some(&self.program.known.empty_array);
        require(is_admitted, || {
            let value = describe(run, value);
            format!(
                "a value is {value}, but was found to be {}",
                self.describe_set(set)
            )
        })?;
        self.keeps_shape(run, value, origin)
    }

    /// A block still has the tag and the size of its site.
    fn keeps_shape(&self, run: &mut Onlooker, value: Value, origin: Option<Origin>) -> Finding {
        let Some(Origin::Site(id, _)) = origin else {
            return Ok(());
        };
        let site = &self.flow.sites[id];
        require(has_shape(run, value, site), || {
            let (block, shape) = (describe(run, value), self.describe_shape(site.shape));
            format!("{block} was found to be {shape}")
        })
    }

    /// Sums up a block in a way that does not depend on where the collector has put other blocks.
    fn digest(&self, run: &mut Onlooker, block: Value) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        let view = run.view();
        if let Some(block) = view.block(block) {
            hasher.write_u32(block.size() << 8 | u32::from(block.tag()));
            for field in block.fields().take(COMPARED_WORDS) {
                let may_move = block.tag() < tag::ABSTRACT && view.is_in_heap(field);
                let target = view.block(field).filter(|_| may_move);
                hasher.write_u32(target.map_or(field.bits(), Block::size));
            }
        }
        hasher.finish()
    }

    fn describe_shape(&self, shape: Shape) -> String {
        match shape {
            Shape::Closure(id) => format!("a closure of {}", self.program.functions[id].name),
            Shape::Boxed(kind) => format!("a boxed {kind:?}").to_lowercase(),
            _ => shape.tag().map_or("a block".into(), describe_tag),
        }
    }

    fn describe_set(&self, set: &Set) -> String {
        const MOST: usize = 6;
        let mut members: Vec<_> = match set.all_ints().members() {
            Some(ints) => ints.map(|int| int.to_string()).collect(),
            None => vec!["an int".into()],
        };
        let shapes = set.sites.iter().map(|&id| self.flow.sites[id].shape);
        members.extend(shapes.map(|shape| self.describe_shape(shape)));
        members.extend(set.unknown.then(|| "a block that has escaped".into()));
        members.dedup();
        let more = if members.len() > MOST {
            ", and so on"
        } else {
            ""
        };
        members.truncate(MOST);
        match members.is_empty() {
            true => "never computed".into(),
            false => format!("one of these others: {}{more}", members.join(", ")),
        }
    }
}

impl Site {
    /// The nodes of the field at an index, or of every field.
    fn nodes(&self, index: Option<u32>) -> impl Iterator<Item = Node> {
        self.fields_at(index).iter().map(|&(node, _)| node)
    }

    fn fields_at(&self, index: Option<u32>) -> &[(Node, bool)] {
        match index.filter(|_| !self.summary).map(|index| index as usize) {
            Some(index) => self.fields.get(index..=index).unwrap_or_default(),
            None => &self.fields,
        }
    }

    fn allows(&self, write: Write) -> bool {
        self.written
            && match write {
                Write::Field(index) => self.fields_at(index).iter().all(|&(_, written)| written),
                Write::Bytes => true,
            }
    }
}

fn has_shape(run: &Onlooker, block: Value, site: &Site) -> bool {
    let Some(block) = run.view().block(block) else {
        return false;
    };
    let has_kind = |kind| block.field(0) == Some(Value::int(kind));
    let has_size = || block.size() as usize == site.fields.len();
    site.shape.tag().is_none_or(|tag| {
        tag == block.tag()
            && match site.shape {
                Shape::Boxed(Boxed::Single) => has_kind(kind::SINGLE),
                Shape::Boxed(Boxed::Int32) => has_kind(kind::INT32),
                Shape::Boxed(Boxed::Nativeint) => has_kind(kind::NATIVEINT),
                Shape::Boxed(Boxed::Int64) => has_kind(kind::INT64),
                _ => site.summary || site.fields.is_empty() || has_size(),
            }
    })
}

fn describe_tag(tag: u8) -> String {
    match tag {
        tag::CLOSURE => "a closure".into(),
        tag::STRING => "a string".into(),
        tag::FLOAT => "a boxed float".into(),
        tag::FLOAT_ARRAY => "a flat array of floats".into(),
        _ => format!("a block of tag {tag}"),
    }
}

fn describe(run: &Onlooker, value: Value) -> String {
    match run.view().block(value) {
        Some(block) => describe_tag(block.tag()),
        None if value.is_int() => format!("the int {}", value.as_int()),
        None => "an address".into(),
    }
}
