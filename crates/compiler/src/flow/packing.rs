//! Which fields can hold a single in place of its box.
//!
//! Blocks that one instruction may access have to agree on their layout, so they form a group. A
//! group's layout can change only if every look at its blocks is known, and at a fixed index.

use super::*;
use ocaml_riot_image::block::tag;
use petgraph::unionfind::UnionFind;
use std::collections::BTreeMap;

/// The new layout of a group, whose singles move to a flat block.
pub struct Packing {
    /// The indices of the fields that move, in ascending order.
    pub singles: Vec<usize>,
    /// Whether the flat block replaces the whole block. Otherwise it replaces the first of those fields.
    pub is_whole: bool,
}

pub struct Packings<'flow> {
    flow: &'flow Flow,
    groups: UnionFind<u32>,
    packings: FxHashMap<u32, Packing>,
}

/// How the program looks at blocks.
#[derive(Default)]
struct Looks {
    /// The block and the index of each access, and whether it is of a single that needs no box of its own.
    accesses: Vec<(Node, usize, bool)>,
    /// The nodes whose tags are read.
    tagged: Vec<Node>,
    /// Those that are looked at in any other way.
    pinned: Vec<Node>,
}

#[derive(Default)]
struct Group {
    /// For each index that is accessed, whether that is always for a single.
    fields: BTreeMap<usize, bool>,
    size: Option<usize>,
    is_written: bool,
    is_tagged: bool,
    is_pinned: bool,
}

impl Flow {
    pub fn is_single(&self, node: Node) -> bool {
        self.kind(node) == Some(Kind::Boxed(Boxed::Single))
    }

    /// Whether the program could tell if a number of this node got another box.
    pub fn keeps_its_box(&self, node: Node, program: &Program) -> bool {
        self.has_identity(node) || self.is_watched(node, program)
    }

    fn looks(&self, program: &Program) -> Looks {
        let mut looks = Looks::default();
        for (&id, nodes) in &self.functions {
            for (label, block) in &program.functions[id].blocks {
                let operands = &nodes.operands[label];
                for (instr, args) in block.instrs.iter().zip(operands) {
                    self.note_look(&mut looks, program, instr, args, nodes.var(instr.result));
                }
                if let (Exit::Switch(_), Some(args)) = (block.end.exit, operands.last()) {
                    looks.tagged.push(args[0]);
                }
            }
        }
        looks
    }

    fn note_look(
        &self,
        looks: &mut Looks,
        program: &Program,
        instr: &Instr,
        args: &[Node],
        result: Node,
    ) {
        use Operation::*;
        match (instr.op, Access::of(instr)) {
            (_, Some(access)) if !access.is_float && !self.sets[args[0]].unknown => {
                let is_single = match access.stored {
                    Some(_) => self.is_single(args[args.len() - 1]),
                    None => self.is_single(result) && !self.keeps_its_box(result, program),
                };
                looks.accesses.push((args[0], access.index, is_single));
            }
            // These only pass their operands on, or look at no more than an address.
            (Op::Block(_) | Op::Call(_) | Op::Apply | Op::Keep | Op::Basic(eq | is_int), _) => {}
            (op, _)
                if program.has_role(op, Role::MakeArray)
                    || program.has_role(op, Role::FillArray) =>
            {
                looks.pinned.push(args[0])
            }
            (Op::Basic(block_tag | any_tag), _) => looks.tagged.push(args[0]),
            (Op::Basic(_), _) | (_, Some(_)) => looks.pinned.push(args[0]),
            _ => looks.pinned.extend(args),
        }
    }

    pub fn packings(&self, program: &Program) -> Packings<'_> {
        let looks = self.looks(program);
        let mut groups = UnionFind::new(self.sites.len());
        for &(node, ..) in &looks.accesses {
            for pair in self.sets[node].sites.windows(2) {
                groups.union(pair[0].0, pair[1].0);
            }
        }
        let of = |node: Node| self.sets[node].sites.iter().map(|site| groups.find(site.0));
        let mut found = FxHashMap::<u32, Group>::default();
        for &(node, index, is_single) in &looks.accesses {
            if let Some(group) = of(node).next() {
                *found
                    .entry(group)
                    .or_default()
                    .fields
                    .entry(index)
                    .or_insert(true) &= is_single;
            }
        }
        for group in looks.tagged.into_iter().flat_map(of) {
            found.entry(group).or_default().is_tagged = true;
        }
        for group in looks.pinned.into_iter().flat_map(of) {
            found.entry(group).or_default().is_pinned = true;
        }
        for (id, site) in &self.sites {
            if let Some(group) = found.get_mut(&groups.find(id.0)) {
                group.add(site);
            }
        }
        let packings = found
            .into_iter()
            .filter_map(|(id, group)| Some((id, group.packing(program)?)));
        Packings {
            flow: self,
            packings: packings.collect(),
            groups,
        }
    }
}

impl Group {
    fn add(&mut self, site: &Site) {
        let size = site.fields.len();
        self.is_pinned |= !matches!(site.shape, Shape::Tag(..tag::FORCING))
            || site.escaped
            || site.is_runtime
            || site.is_accessed_anywhere()
            || *self.size.get_or_insert(size) != size
            || self.fields.keys().any(|&index| index >= size);
        let is_single = |index: usize| self.fields.get(&index) == Some(&true);
        self.is_written |= (0..size).any(|index| site.fields[index].1 && is_single(index));
    }

    fn packing(self, program: &Program) -> Option<Packing> {
        let singles = self.fields.iter().filter(|(_, is_single)| **is_single);
        let singles: Vec<_> = singles.map(|(&index, _)| index).collect();
        // A field that is never read still keeps its block alive.
        let needed = self
            .size
            .filter(|_| program.observes_lifetimes)
            .unwrap_or(self.fields.len());
        let is_whole = singles.len() == needed && !self.is_tagged;
        // A flat block for one single that never changes would only be another box.
        let gains = singles.len() > usize::from(!is_whole && !self.is_written);
        (gains && !self.is_pinned).then_some(Packing { singles, is_whole })
    }
}

impl Packings<'_> {
    fn of_site(&self, site: SiteId) -> Option<&Packing> {
        self.packings.get(&self.groups.find(site.0))
    }

    /// That of the blocks of a node which is accessed or has one site.
    pub fn of(&self, node: Node) -> Option<&Packing> {
        self.of_site(*self.flow.sets[node].sites.first()?)
    }

    pub fn of_object(&self, object: ObjectId) -> Option<&Packing> {
        self.of_site(self.flow.statics[object]?)
    }
}
