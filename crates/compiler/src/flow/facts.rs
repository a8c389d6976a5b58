//! The questions that passes ask of the analysis.

use super::*;
use ocaml_riot_image::block::tag;
use ocaml_riot_vm::service;

/// What all the values of a node have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    String,
    Boxed(Boxed),
}

/// Where a block comes from. Blocks of different origins are never the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Static(ObjectId),
    /// The number of a site, which may make many blocks.
    Site(u32),
}

impl Flow {
    pub(super) fn sites(&self, node: Node) -> Option<impl Iterator<Item = &Site> + Clone> {
        let set = &self.sets[node];
        (!set.unknown).then(|| set.sites.iter().map(|&site| &self.sites[site]))
    }

    /// Whether a call of a primitive that has `role` can run.
    pub fn reaches(&self, program: &Program, role: Role) -> bool {
        self.functions.iter().any(|(&id, nodes)| {
            let blocks = program.functions[id].blocks.iter();
            let reached = blocks.filter(|&(label, _)| nodes.reaches(label));
            let mut instrs = reached.flat_map(|(_, block)| &block.instrs);
            instrs.any(|instr| program.has_role(instr.op, role))
        })
    }

    /// Whether the program reads channels only from files: it opens some, and never uses `stdin`.
    pub fn reads_only_files(&self, program: &Program) -> bool {
        let mut opens_files = false;
        for (&id, nodes) in &self.functions {
            let blocks = program.functions[id].blocks.iter();
            let reached = blocks.filter(|&(label, _)| nodes.reaches(label));
            for instr in reached.flat_map(|(_, block)| &block.instrs) {
                if program.has_role(instr.op, Role::OpenInput) {
                    let descriptor = match instr.args[0] {
                        Operand::Var(var) => self.only_value(nodes.var(var)),
                        constant => Some(constant),
                    };
                    if descriptor.is_some() && self.is_used(nodes.var(instr.result)) {
                        return false;
                    }
                } else if let Op::Primitive(primitive) = instr.op {
                    opens_files |= program.primitives[primitive].needs == Some(&service::FILES);
                }
            }
        }
        opens_files
    }

    /// The primitive of each call that can run, and whose result makes a difference.
    pub fn primitives_with_used_result(&self, program: &Program) -> Vec<PrimitiveId> {
        let mut used = Vec::new();
        for (&id, nodes) in &self.functions {
            let blocks = program.functions[id].blocks.iter();
            let reached = blocks.filter(|&(label, _)| nodes.reaches(label));
            for instr in reached.flat_map(|(_, block)| &block.instrs) {
                if let Op::Primitive(primitive) = instr.op {
                    used.extend(self.is_used(nodes.var(instr.result)).then_some(primitive));
                }
            }
        }
        used
    }

    /// Whether the value can make a difference to what the program does.
    pub fn is_used(&self, node: Node) -> bool {
        self.sets[node].used
    }

    /// Whether no value ever gets here.
    pub fn is_empty(&self, node: Node) -> bool {
        self.sets[node].is_empty()
    }

    /// The one value that the node holds, if code may name it.
    pub fn constant(&self, node: Node) -> Option<Operand> {
        let is_droppable = |value: &Operand| value.object().is_some_and(|id| self.is_droppable(id));
        self.only_value(node).filter(|value| !is_droppable(value))
    }

    pub(super) fn only_value(&self, node: Node) -> Option<Operand> {
        match &self.sets[node] {
            Set { unknown: true, .. } => None,
            Set { ints, sites, .. } if sites.is_empty() => ints.single().map(Operand::Int),
            Set {
                ints: Ints::NONE,
                sites,
                ..
            } if sites.len() == 1 => self.sites[sites[0]].object.map(Operand::Object),
            _ => None,
        }
    }

    /// The origin of all the node's values, if they have one, and this tag.
    pub fn origin(&self, node: Node, tag: u8) -> Option<Origin> {
        let set = &self.sets[node];
        let (false, Ints::NONE, &[id]) = (set.unknown, set.ints, &set.sites[..]) else {
            return None;
        };
        let site = &self.sites[id];
        (site.shape == Shape::Tag(tag))
            .then(|| site.object.map_or(Origin::Site(id.0), Origin::Static))
    }

    /// The node's values, if they are all static objects.
    pub fn objects(&self, node: Node) -> Option<Vec<ObjectId>> {
        let sites = self
            .sites(node)
            .filter(|_| self.sets[node].ints == Ints::NONE)?;
        sites.map(|site| site.object).collect()
    }

    pub fn kind(&self, node: Node) -> Option<Kind> {
        let mut shapes = self.sites(node)?.map(|site| site.shape);
        let Some(first) = shapes.next() else {
            return Some(Kind::Int);
        };
        (self.sets[node].ints == Ints::NONE && shapes.all(|shape| shape == first)).then_some(())?;
        match first {
            Shape::Tag(tag::STRING) => Some(Kind::String),
            Shape::Boxed(kind) => Some(Kind::Boxed(kind)),
            _ => None,
        }
    }

    /// If the nodes hold only ordinary blocks of one tag and size, the kind of each field.
    pub fn record_fields(&self, nodes: [Node; 2]) -> Option<Vec<Option<Kind>>> {
        let sites = self.sites(nodes[0])?.chain(self.sites(nodes[1])?);
        let first = sites.clone().next()?;
        let is_like_first = |site: &Site| {
            !site.summary && site.shape == first.shape && site.fields.len() == first.fields.len()
        };
        let is_record = matches!(first.shape, Shape::Tag(..tag::FORCING))
            && nodes.iter().all(|&node| self.sets[node].ints == Ints::NONE)
            && sites.clone().all(is_like_first);
        let kind = |index: usize| {
            let mut kinds = sites.clone().map(|site| self.kind(site.fields[index].0));
            let first = kinds.next()?;
            first.filter(|_| kinds.all(|kind| kind == first))
        };
        is_record.then(|| (0..first.fields.len()).map(kind).collect())
    }

    /// Whether structural comparison with an int might look through a lazy value here.
    pub fn may_be_lazy(&self, node: Node) -> bool {
        self.sites(node).is_none_or(|mut sites| {
            sites.any(|site| matches!(site.shape, Shape::Changing | Shape::Tag(tag::FORWARD)))
        })
    }

    /// Whether the node may hold a block that the program allocates.
    pub fn may_be_new(&self, node: Node) -> bool {
        self.sites(node)
            .is_none_or(|mut sites| sites.any(|site| site.object.is_none()))
    }

    /// The function of every closure in the node.
    pub fn code(&self, node: Node) -> Option<FunctionId> {
        let mut closures = self
            .sites(node)?
            .map(|site| site.shape)
            .filter(|shape| shape.tag() == Some(tag::CLOSURE));
        let first = closures.next()?;
        let Shape::Closure(function) = first else {
            return None;
        };
        closures.all(|shape| shape == first).then_some(function)
    }

    /// Whether this field of the node's blocks keeps its first value.
    pub fn is_stable(&self, node: Node, index: usize) -> bool {
        let keeps = |site: &Site| site.fields.get(index).is_none_or(|&(_, written)| !written);
        self.sites(node).is_some_and(|mut sites| {
            sites.all(|site| {
                if site.summary || site.fields.is_empty() {
                    !site.written
                } else {
                    keeps(site)
                }
            })
        })
    }

    /// A bit for each of the first fields that all the node's values have, and that keep their first value.
    pub fn readable_fields(&self, node: Node) -> u16 {
        let readable = |site: &Site| {
            let fields = (0..u16::BITS).zip(&site.fields);
            let stable = fields.filter(|(_, (_, written))| !written && !site.summary);
            stable.fold(0, |bits, (index, _)| bits | 1 << index)
        };
        let sites = self.sites(node);
        let sites = sites.filter(|_| self.sets[node].ints == Ints::NONE);
        let common = sites.and_then(|sites| sites.map(readable).reduce(|a, b| a & b));
        common.unwrap_or(0)
    }

    /// Whether the node's arrays are all flat, or none is. An empty array passes for either.
    pub fn is_flat(&self, node: Node, program: &Program) -> Option<bool> {
        let arrays = self
            .sites(node)?
            .filter(|site| site.object != Some(program.known.empty_array));
        let mut answers = arrays.map(|site| match site.shape {
            Shape::Tag(tag::STRING) => None,
            shape => Some(shape == Shape::Tag(tag::FLOAT_ARRAY)),
        });
        let first = answers.next().unwrap_or(Some(false))?;
        answers.all(|answer| answer == Some(first)).then_some(first)
    }

    /// Whether anything in a static object is written.
    pub fn is_written(&self, object: ObjectId) -> bool {
        self.statics[object].is_some_and(|site| self.sites[site].written)
    }

    /// For each field of a static object that the program reaches, its node and whether it is written.
    pub fn fields(&self, object: ObjectId) -> Option<&[(Node, bool)]> {
        self.statics[object].map(|site| self.sites[site].fields.as_slice())
    }
}
