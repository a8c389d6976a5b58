//! Compares the values of a run with what the analysis found. See [`facts`](crate::facts).
//!
//! Each block of the heap carries a label, which names its site. A block that an instruction makes
//! gets it at once. One that the VM makes gets it where it is first seen, from the sites that the
//! analysis expects there.

use super::heap::Write;
use super::*;
use ocaml_riot_image::block::{kind, tag};
use ocaml_riot_vm::{Runtime, Value};
use std::hash::Hasher;

/// How many words of a block are compared before and after a primitive.
const COMPARED_WORDS: u32 = 64;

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
    /// If the node is used, so is this field of it, or every field.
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
    ) -> Self {
        Self {
            flow,
            program,
            statics,
            partial,
            remembered: (None, None),
            lent: FxHashMap::default(),
        }
    }

    pub fn test(&mut self, runtime: &mut Runtime, claim: Claim, value: Value) -> Finding {
        let flow = self.flow;
        let origin = self.origin(runtime, value);
        let site = match origin {
            Some(Origin::Site(id, _)) => Some(&flow.sites[id]),
            _ => None,
        };
        let tag = site.map(|_| runtime.tag(value));
        match claim {
            Claim::Unreached => return Err("code runs that was found unreachable".into()),
            Claim::Holds(node) => return self.holds(runtime, node, value, origin),
            Claim::Makes(node) => {
                let id = flow.sets[node].sites[0];
                let may_share =
                    flow.sites[id].shape.is_interchangeable() && !flow.has_identity(node);
                runtime.set_label(value, Origin::Site(id, may_share).to_label());
            }
            Claim::Copies(node) => {
                if let (None, Some(Origin::Site(id, _))) = (origin, self.remembered.0)
                    && let Some(twin) = flow.sites[id].twin
                    && flow.sets[node].sites.contains(&twin)
                {
                    runtime.set_label(value, Origin::Site(twin, false).to_label());
                }
                return self.test(runtime, Claim::Holds(node), value);
            }
            Claim::Branches(function, label) => {
                let edge = match self.program.functions[function].blocks[label].end.exit {
                    Exit::Switch(_) if value.is_int() => value.as_int() as usize,
                    Exit::Switch(ints) => ints as usize + usize::from(runtime.tag(value)),
                    _ => usize::from(!value.as_bool()),
                };
                return require(flow.functions[&function].takes(label, edge), || {
                    let value = describe(runtime, value);
                    format!("{value} takes a branch that was found never to be taken")
                });
            }
            Claim::Writes(write) => {
                return require(site.is_none_or(|site| site.allows(write)), || {
                    let block = describe(runtime, value);
                    format!("{block} is written where it was found never to change")
                });
            }
            Claim::Reads(index, to) => {
                let is_kept = |site: &Site| site.nodes(index).all(|field| flow.is_used(field));
                return require(!flow.is_used(to) || site.is_none_or(is_kept), || {
                    let block = describe(runtime, value);
                    format!("a field of {block} is used that was found unused")
                });
            }
            Claim::Compares => {
                let may_share = |origin| matches!(origin, Some(Origin::Site(_, true)));
                let (other, other_tag) = self.remembered;
                return require(
                    tag != other_tag || !may_share(origin) && !may_share(other),
                    || {
                        let block = describe(runtime, value);
                        format!(
                            "{block} is compared physically, but its identity was found not to matter"
                        )
                    },
                );
            }
            Claim::Remember => self.remembered = (origin, tag),
            Claim::Lends(position) | Claim::GetsBack(position) => {
                let is_fixed = site.is_some_and(|site| !site.written);
                let digest = is_fixed.then(|| self.digest(runtime, value));
                let earlier = self.lent.insert(position, digest);
                return require(
                    matches!(claim, Claim::Lends(_)) || earlier == Some(digest),
                    || {
                        let block = describe(runtime, value);
                        format!("a primitive changes {block} that was found never to change")
                    },
                );
            }
        }
        Ok(())
    }

    /// Gives `None` for a block of the VM's making that has no label yet.
    fn origin(&self, runtime: &mut Runtime, value: Value) -> Option<Origin> {
        if value.is_int() {
            return Some(Origin::Int);
        }
        if runtime.is_in_heap(value) {
            return runtime.label(value).map(Origin::from_label);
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
    fn recognise(&self, runtime: &mut Runtime, set: &Set, block: Value) -> Option<Origin> {
        if runtime.tag(block) == tag::CLOSURE && runtime.word(block, 0) == self.partial {
            let held = runtime.size(block) as usize - 2;
            if let Some(Origin::Site(closure, _)) = self.origin(runtime, runtime.field(block, 1))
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
                && has_shape(runtime, block, site)
                && (!is_exception || {
                    let constructor = self.origin(runtime, runtime.field(block, 0));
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
        runtime: &mut Runtime,
        node: Node,
        value: Value,
        mut origin: Option<Origin>,
    ) -> Finding {
        let set = &self.flow.sets[node];
        if origin.is_none() {
            origin = self.recognise(runtime, set, value);
            origin.inspect(|origin| runtime.set_label(value, origin.to_label()));
        }
        let is_raw_word = origin == Some(Origin::Unknown) && !runtime.is_in_heap(value);
        // Any primitive may give the empty array, which nothing can be done to.
        let is_admitted = self.admits(set, origin, value)
            || is_raw_word && set.ints == Ints::Any
            || set.unknown && value == runtime.empty_array();
        require(is_admitted, || {
            let value = if is_raw_word {
                "an address".into()
            } else {
                describe(runtime, value)
            };
            format!(
                "a value is {value}, but was found to be {}",
                self.describe_set(set)
            )
        })?;
        match origin {
            Some(Origin::Site(id, _)) => {
                let site = &self.flow.sites[id];
                require(has_shape(runtime, value, site), || {
                    let (block, shape) =
                        (describe(runtime, value), self.describe_shape(site.shape));
                    format!("{block} was found to be {shape}")
                })
            }
            _ => Ok(()),
        }
    }

    /// Sums up a block in a way that does not depend on where the collector has put other blocks.
    fn digest(&self, runtime: &mut Runtime, block: Value) -> u64 {
        let mut hasher = rustc_hash::FxHasher::default();
        hasher.write_u32(runtime.header(block).0);
        for index in 0..runtime.size(block).min(COMPARED_WORDS) {
            let field = runtime.field(block, index);
            let may_move = field.is_block() && runtime.is_in_heap(field);
            hasher.write_u32(match may_move && runtime.tag(block) < tag::ABSTRACT {
                true => runtime.header(field).words(),
                false => field.bits(),
            });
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
            false => format!("one of these only: {}{more}", members.join(", ")),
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

fn has_shape(runtime: &Runtime, block: Value, site: &Site) -> bool {
    let has_kind = |kind| runtime.field(block, 0) == Value::int(kind);
    let has_size = || runtime.size(block) as usize == site.fields.len();
    site.shape.tag().is_none_or(|tag| {
        tag == runtime.tag(block)
            && match site.shape {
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

fn describe(runtime: &Runtime, value: Value) -> String {
    match value.is_int() {
        true => format!("the int {}", value.as_int()),
        false => describe_tag(runtime.tag(value)),
    }
}
