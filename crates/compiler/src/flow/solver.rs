//! Sets, the edges and rules between them, and the fixed point.
//!
//! Each site crosses each edge once, and meets each rule of a node once.

use super::arrays::NewArray;
use super::branches::Test;
use super::heap::Write;
use super::methods::Message;
use super::*;
use ocaml_riot_image::block::tag;
use std::rc::Rc;

/// The most sites in a set. Any more escape.
const MAX_SITES: usize = 400;

#[derive(Default)]
pub(super) struct Set {
    pub ints: Ints,
    pub unknown: bool,
    /// In ascending order, unless it is `unbounded`.
    pub sites: Vec<SiteId>,
    /// The sites that have yet to be passed on.
    fresh: Vec<SiteId>,
    queued: bool,
    /// Whether it may have any number of sites.
    unbounded: bool,
    /// Whether it is a variable, which is replaced if it is constant.
    pub is_variable: bool,
    pub used: bool,
    /// Whether its blocks may get to where the program tells them from equal ones.
    pub has_identity: bool,
    pub supersets: SmallVec<[Node; 2]>,
    pub rules: SmallVec<[u32; 2]>,
    /// The nodes that are used if this one is.
    sources: SmallVec<[Node; 2]>,
}

impl Set {
    pub fn has_blocks(&self) -> bool {
        self.unknown || !self.sites.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_blocks() && self.ints == Ints::NONE
    }

    /// The ints, with those that *unknown* stands for.
    pub fn all_ints(&self) -> Ints {
        if self.unknown { Ints::Any } else { self.ints }
    }
}

/// What follows from the members of a node.
#[derive(Clone)]
pub(super) enum Rule {
    /// Reads a field, or any field.
    Load {
        index: Option<u32>,
        to: Node,
    },
    /// Reads an element of an array, which is a new float if the array is flat.
    LoadElement {
        to: Node,
    },
    /// Makes an array of this element, which is flat if the element is a float.
    Fill {
        array: NewArray,
    },
    /// Makes an array of the elements of this one, which is flat if this one is.
    CopyArray {
        array: NewArray,
    },
    /// Makes a flat array if this element is a float.
    Flatten {
        to: Node,
    },
    Store {
        index: Option<u32>,
        from: Node,
    },
    /// Gives a field its value late, which is the only way in which a closure is written.
    Complete {
        index: u32,
        from: Node,
    },
    /// Reads what may be a closure's captures.
    Capture,
    /// Changes bytes.
    Touch,
    /// Changes the tag of a lazy value.
    Retag,
    /// Changes anything in the block, even if it is a literal.
    Overwrite,
    /// Calls a function on this stack of a fiber, which gives `outcome`.
    Resume {
        outcome: Node,
    },
    Tag {
        to: Node,
    },
    Duplicate {
        to: Node,
    },
    Apply {
        args: Rc<[Node]>,
        to: Node,
    },
    /// Finds a public method in a table.
    Method {
        label: i32,
        to: Node,
    },
    Send(Rc<Message>),
    Narrow {
        test: Rc<Test>,
        to: Node,
    },
    Compute {
        operation: Operation,
        args: [Node; 2],
        to: Node,
    },
    /// Follows the edges of a branch or a switch.
    Decide {
        function: FunctionId,
        label: Label,
    },
    Escape,
    Inspect {
        writes: bool,
    },
    Serialise,
}

impl Analysis<'_> {
    pub(super) fn node(&mut self) -> Node {
        self.flow.sets.push(Set::default())
    }

    /// A node that holds what `source` does, and has a use of its own.
    pub(super) fn copy_of(&mut self, source: Node) -> Node {
        let copy = self.node();
        self.include(source, copy);
        copy
    }

    pub(super) fn make_common_nodes(&mut self) {
        let [empty, unknown, any_int, exceptions, copies] = [(); 5].map(|()| self.node());
        let [escape, inspect, update, serialise] = [(); 4].map(|()| self.node());
        self.common = Common {
            empty,
            unknown,
            any_int,
            exceptions,
            escape,
            inspect,
            update,
            serialise,
            copies,
        };
        self.add_unknown(unknown);
        self.add_ints(any_int, Ints::Any);
        for (sink, rule) in [
            (escape, Rule::Escape),
            (inspect, Rule::Inspect { writes: false }),
            (update, Rule::Inspect { writes: true }),
            (serialise, Rule::Serialise),
        ] {
            self.flow.sets[sink].unbounded = true;
            self.needed.push(sink);
            self.watch(sink, rule);
        }
        self.needed.push(exceptions);
    }

    fn enqueue(&mut self, node: Node) {
        if !std::mem::replace(&mut self.flow.sets[node].queued, true) {
            self.changed.push_back(node);
        }
    }

    pub(super) fn add_ints(&mut self, node: Node, ints: Ints) {
        let known = &mut self.flow.sets[node].ints;
        if std::mem::replace(known, known.union(ints)) != *known {
            self.enqueue(node);
        }
    }

    pub(super) fn add_unknown(&mut self, node: Node) {
        if !std::mem::replace(&mut self.flow.sets[node].unknown, true) {
            self.enqueue(node);
        }
    }

    pub(super) fn add_site(&mut self, node: Node, site: SiteId) {
        let set = &mut self.flow.sets[node];
        if set.unknown && self.flow.sites[site].escaped && !set.unbounded {
            return;
        }
        let position = match set.unbounded {
            true => (self.in_sinks.insert((node, site))).then_some(set.sites.len()),
            false => set.sites.binary_search(&site).err(),
        };
        let Some(position) = position else {
            return;
        };
        if set.sites.len() >= MAX_SITES && !set.unbounded {
            self.add_unknown(node);
            return self.add_site(self.common.escape, site);
        }
        set.sites.insert(position, site);
        set.fresh.push(site);
        self.enqueue(node);
    }

    /// Makes `source` used if `user` is.
    pub(super) fn depend(&mut self, user: Node, source: Node) {
        self.flow.sets[user].sources.push(source);
    }

    /// Makes `to` hold all that `from` does.
    pub(super) fn include(&mut self, from: Node, to: Node) {
        if from == to || !self.edges.insert((from, to)) {
            return;
        }
        self.depend(to, from);
        self.flow.sets[from].supersets.push(to);
        self.pass_scalars(from, to);
        for site in self.missing(to, &self.flow.sets[from].sites) {
            self.add_site(to, site);
        }
    }

    /// At least those of `sites`, which are in ascending order, that `node` lacks. Most often it has
    /// them all, which one pass over both finds sooner than a search for each.
    fn missing(&self, node: Node, sites: &[SiteId]) -> SmallVec<[SiteId; 8]> {
        let set = &self.flow.sets[node];
        if set.unbounded || 16 * sites.len() < set.sites.len() {
            return sites.into();
        }
        let (mut missing, mut known) = (SmallVec::new(), set.sites.as_slice());
        if known == sites {
            return missing;
        }
        for &site in sites {
            while let [first, rest @ ..] = known
                && first.0 < site.0
            {
                known = rest;
            }
            if known.first() != Some(&site) && !(set.unknown && self.flow.sites[site].escaped) {
                missing.push(site);
            }
        }
        missing
    }

    fn pass_scalars(&mut self, from: Node, to: Node) {
        self.add_ints(to, self.flow.sets[from].ints);
        if self.flow.sets[from].unknown {
            self.add_unknown(to);
        }
    }

    /// Applies `rule` to all that `node` holds, now and later.
    pub(super) fn watch(&mut self, node: Node, rule: Rule) {
        self.flow.sets[node].rules.push(self.rules.len() as u32);
        self.rules.push(rule.clone());
        let sites = self.flow.sets[node].sites.clone();
        // Rules add rules, along a chain of blocks that may be long.
        stacker::maybe_grow(1 << 16, 1 << 22, || self.apply_rule(&rule, node, &sites));
    }

    pub(super) fn solve(&mut self) {
        loop {
            if let Some((site, object)) = self.new_statics.pop() {
                self.fill_static(site, object);
            } else if let Some((function, label)) = self.new_blocks.pop() {
                self.add_block(function, label);
            } else if let Some(node) = self.changed.pop_front() {
                self.pass_on(node);
            } else if !self.doubt_written_tables() {
                return;
            }
        }
    }

    fn pass_on(&mut self, node: Node) {
        let set = &mut self.flow.sets[node];
        set.queued = false;
        let mut fresh = std::mem::take(&mut set.fresh);
        fresh.sort_unstable();
        let (supersets, rules) = (set.supersets.len(), set.rules.len());
        for index in 0..supersets {
            let to = self.flow.sets[node].supersets[index];
            self.pass_scalars(node, to);
            for site in self.missing(to, &fresh) {
                self.add_site(to, site);
            }
        }
        for index in 0..rules {
            let rule = self.rules[self.flow.sets[node].rules[index] as usize].clone();
            self.apply_rule(&rule, node, &fresh);
        }
    }

    /// Applies a rule to the ints and the *unknown* of `node`, and to `sites`.
    fn apply_rule(&mut self, rule: &Rule, node: Node, sites: &[SiteId]) {
        let Common {
            unknown, escape, ..
        } = self.common;
        match *rule {
            Rule::Compute {
                operation,
                args,
                to,
            } => return self.compute(operation, args, to),
            Rule::Decide { function, label } => return self.decide(function, label, node, sites),
            Rule::Narrow { ref test, to } => {
                self.add_ints(to, test.ints(self.flow.sets[node].ints))
            }
            Rule::Tag { to } if self.flow.sets[node].ints != Ints::NONE => {
                self.add_ints(to, Ints::one(1000))
            }
            Rule::Fill { array } if self.flow.sets[node].ints != Ints::NONE => {
                self.add_boxed(array);
            }
            _ => {}
        }
        if self.flow.sets[node].unknown {
            match *rule {
                Rule::Load { to, .. }
                | Rule::Method { to, .. }
                | Rule::LoadElement { to }
                | Rule::Narrow { to, .. } => self.add_unknown(to),
                Rule::Duplicate { to } => {
                    self.add_unknown(to);
                    self.add_unknown(self.common.copies);
                }
                Rule::Send(ref message) => self.send(message, None),
                Rule::Capture => self.let_captures_escape(),
                Rule::Tag { to } => self.add_ints(to, Ints::Any),
                Rule::Store { index, from } => {
                    self.include(from, escape);
                    self.write_to_unknown(Write::Field(index));
                }
                Rule::Complete { from, .. } => self.include(from, escape),
                Rule::Flatten { to } => self.add_plain(to, Shape::Tag(tag::FLOAT_ARRAY)),
                Rule::Touch => self.write_to_unknown(Write::Bytes),
                Rule::Overwrite => {
                    self.write_to_unknown(Write::Field(None));
                    self.write_to_unknown(Write::Bytes);
                }
                Rule::Fill { array } | Rule::CopyArray { array } => {
                    self.add_flat(array);
                    let elements = self.add_boxed(array);
                    self.add_unknown(elements);
                }
                Rule::Resume { outcome } => self.resume_stack(None, outcome),
                Rule::Apply { ref args, to } => {
                    args.iter().for_each(|&arg| self.include(arg, escape));
                    self.include(unknown, to);
                }
                _ => {}
            }
        }
        for &site in sites.iter() {
            self.apply_to_site(rule, site);
        }
    }

    /// Marks the nodes whose values can make a difference.
    pub(super) fn mark_used(&mut self) {
        if self.program.observes_lifetimes {
            // A field that is never read still keeps its block alive.
            let fields = self
                .flow
                .sites
                .values()
                .flat_map(|site| &site.fields)
                .map(|&(node, _)| node);
            self.needed
                .extend(fields.filter(|&node| self.flow.may_be_new(node)));
        }
        while let Some(node) = self.needed.pop() {
            // The caller replaces a constant variable, so its sources are not needed.
            let is_replaced =
                self.flow.sets[node].is_variable && self.flow.constant(node).is_some();
            let set = &mut self.flow.sets[node];
            if !is_replaced && !std::mem::replace(&mut set.used, true) {
                self.needed.extend(&set.sources);
            }
        }
    }
}
