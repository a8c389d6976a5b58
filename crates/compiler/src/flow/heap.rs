//! Sites, their fields, and what the rules do to them.

use super::*;
use ocaml_riot_image::block::tag;
use ocaml_riot_image::layout::Predefined;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Tag(u8),
    Boxed(Boxed),
    Closure(FunctionId),
    /// A closure with so many arguments, which have already flowed to its parameters.
    Partial(SiteId, usize),
    /// A block whose tag changes, such as a lazy value.
    Changing,
}

impl Shape {
    pub fn of(tag: u8, first: Option<&Operand>) -> Self {
        match (tag, first) {
            (tag::CLOSURE, Some(&Operand::Code(function))) => Self::Closure(function),
            (tag::LAZY, _) => Self::Changing,
            _ => Self::Tag(tag),
        }
    }

    /// The tag, if it is certain.
    pub fn tag(self) -> Option<u8> {
        match self {
            Self::Tag(tag) => Some(tag),
            Self::Boxed(Boxed::Float) => Some(tag::FLOAT),
            Self::Boxed(_) => Some(tag::CUSTOM),
            Self::Closure(_) | Self::Partial(..) => Some(tag::CLOSURE),
            Self::Changing => None,
        }
    }
}

pub(super) struct Site {
    pub shape: Shape,
    /// Set for a static object, which is the only block of its site.
    pub object: Option<ObjectId>,
    /// Each field and whether it is written. One stands for all if `summary` is set.
    pub fields: Vec<(Node, bool)>,
    pub summary: bool,
    /// Whether the VM makes its blocks, and not an instruction that lists their fields.
    pub is_runtime: bool,
    /// Whether anything in it is written.
    pub written: bool,
    pub escaped: bool,
    /// For a closure, whether the program may tell it from an equal one.
    pub has_identity: bool,
    /// For a static object, whether it still is [`Life::Droppable`] after this analysis.
    pub is_droppable: bool,
    /// What any field holds, and what is stored in any field, once there is a need.
    any_read: Option<Node>,
    any_write: Option<Node>,
    /// The site of its copies.
    pub copies: Option<SiteId>,
}

/// A change to a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Write {
    /// Of the field at an index, or of any field or element.
    Field(Option<u32>),
    Bytes,
}

impl Site {
    /// Whether it is read, written or copied other than at fixed indices.
    pub fn is_accessed_anywhere(&self) -> bool {
        self.any_read.is_some() || self.any_write.is_some() || self.copies.is_some()
    }
}

impl Analysis<'_> {
    pub(super) fn site(&mut self, shape: Shape, fields: usize) -> SiteId {
        let may_change = self.program.reshapes_blocks && matches!(shape, Shape::Tag(..tag::LAZY));
        let shape = if may_change { Shape::Changing } else { shape };
        let fields = (0..fields).map(|_| (self.node(), false)).collect();
        let site = Site {
            shape,
            object: None,
            fields,
            summary: false,
            is_runtime: false,
            written: false,
            escaped: false,
            has_identity: false,
            is_droppable: false,
            any_read: None,
            any_write: None,
            copies: None,
        };
        self.flow.sites.push(site)
    }

    /// A new site, for blocks of any size that a primitive makes. One node stands for all their fields.
    pub(super) fn summary(&mut self, shape: Shape) -> SiteId {
        let site = self.runtime_site(shape, 1);
        self.flow.sites[site].summary = true;
        site
    }

    /// A new site for blocks that the VM makes.
    pub(super) fn runtime_site(&mut self, shape: Shape, fields: usize) -> SiteId {
        let site = self.site(shape, fields);
        self.flow.sites[site].is_runtime = true;
        site
    }

    /// Adds a new block that holds no values.
    pub(super) fn add_plain(&mut self, to: Node, shape: Shape) {
        let site = self
            .plain_sites
            .get(&shape)
            .copied()
            .unwrap_or_else(|| self.runtime_site(shape, 0));
        self.plain_sites.insert(shape, site);
        self.add_site(to, site);
    }

    pub(super) fn add_static(&mut self, to: Node, object: ObjectId) {
        let site = self.flow.statics[object].unwrap_or_else(|| {
            let content = &self.program.objects[object].content;
            let shape = match content {
                Content::Boxed(kind, _) => Shape::Boxed(*kind),
                _ => Shape::of(content.tag(), content.fields().first()),
            };
            let site = self.site(shape, content.fields().len());
            self.flow.sites[site].object = Some(object);
            self.flow.statics[object] = Some(site);
            self.new_statics.push((site, object));
            site
        });
        self.add_site(to, site);
    }

    pub(super) fn add_constant(&mut self, to: Node, constant: Operand) {
        match constant {
            Operand::Int(int) => self.add_ints(to, Ints::one(int)),
            Operand::Object(object) => self.add_static(to, object),
            Operand::Undefined => {}
            _ => self.add_ints(to, Ints::Any),
        }
    }

    pub(super) fn fill_static(&mut self, site: SiteId, object: ObjectId) {
        for (index, &field) in self.program.objects[object]
            .content
            .fields()
            .iter()
            .enumerate()
        {
            self.add_constant(self.flow.sites[site].fields[index].0, field);
        }
    }

    /// The exceptions that instructions and primitives raise. The VM reads their constructors itself.
    pub(super) fn add_runtime_exceptions(&mut self) {
        use Predefined::*;
        let KnownObjects {
            exceptions,
            out_of_bounds,
            ..
        } = self.program.known;
        let raised = self.common.exceptions;
        self.add_static(raised, out_of_bounds);
        for constant in [
            OutOfMemory,
            EndOfFile,
            DivisionByZero,
            NotFound,
            StackOverflow,
        ] {
            self.add_static(raised, exceptions[constant as usize]);
        }
        let site = self.runtime_site(Shape::Tag(0), 2);
        let [constructor, message] = [0, 1].map(|index| self.flow.sites[site].fields[index].0);
        for with_message in [SysError, Failure, InvalidArgument] {
            self.add_static(constructor, exceptions[with_message as usize]);
        }
        self.add_plain(message, Shape::Tag(tag::STRING));
        self.add_site(raised, site);
    }

    pub(super) fn field_nodes(&self, site: SiteId) -> Vec<Node> {
        self.flow.sites[site]
            .fields
            .iter()
            .map(|&(node, _)| node)
            .collect()
    }

    pub(super) fn load(&mut self, id: SiteId, index: Option<u32>, to: Node) {
        let site = &self.flow.sites[id];
        let from = match index {
            _ if site.fields.is_empty()
                && site.shape.tag().is_some_and(|tag| tag >= tag::ABSTRACT) =>
            {
                self.common.any_int
            }
            _ if site.summary => site.fields[0].0,
            Some(index) => site
                .fields
                .get(index as usize)
                .map_or(self.common.empty, |&(node, _)| node),
            None => site.any_read.unwrap_or_else(|| {
                let any = self.node();
                self.flow.sites[id].any_read = Some(any);
                for field in self.field_nodes(id) {
                    self.include(field, any);
                }
                any
            }),
        };
        self.include(from, to);
    }

    fn static_object(&self, id: SiteId) -> Option<&Object> {
        Some(&self.program.objects[self.flow.sites[id].object?])
    }

    /// Whether an earlier analysis has shown that nothing writes to it.
    fn is_constant(&self, id: SiteId) -> bool {
        self.static_object(id).is_some_and(|object| object.constant)
    }

    /// Changes the bytes of the blocks of a site, if they are made of bytes.
    fn touch(&mut self, id: SiteId) {
        let is_constant = self.is_constant(id);
        let site = &mut self.flow.sites[id];
        site.written |= !is_constant && site.fields.is_empty();
    }

    fn store(&mut self, id: SiteId, index: Option<u32>, from: Node) {
        if self.is_constant(id) {
            return;
        }
        let site = &mut self.flow.sites[id];
        let to = match if site.summary { Some(0) } else { index } {
            _ if site.fields.is_empty() => {
                site.written |= !matches!(site.shape, Shape::Tag(tag::STRING) | Shape::Boxed(_));
                return;
            }
            Some(index) => {
                let Some((node, written)) = site.fields.get_mut(index as usize) else {
                    return;
                };
                (site.written, *written) = (true, true);
                *node
            }
            None => site.any_write.unwrap_or_else(|| {
                self.flow.sites[id].written = true;
                for (_, written) in self.flow.sites[id].fields.iter_mut() {
                    *written = true;
                }
                let any = self.node();
                self.flow.sites[id].any_write = Some(any);
                for field in self.field_nodes(id) {
                    self.include(any, field);
                }
                any
            }),
        };
        self.include(from, to);
    }

    fn overwrite(&mut self, id: SiteId, write: Write) {
        match write {
            Write::Field(index) => self.store(id, index, self.common.unknown),
            Write::Bytes => self.touch(id),
        }
    }

    fn overwrite_all(&mut self, id: SiteId) {
        self.overwrite(id, Write::Field(None));
        self.overwrite(id, Write::Bytes);
    }

    /// Notes a write to *unknown*, which may be any literal that has escaped. Other blocks count as
    /// written as soon as they escape.
    pub(super) fn write_to_unknown(&mut self, write: Write) {
        if !self.blind_writes.contains(&write) {
            self.blind_writes.push(write);
            for id in self.escaped_literals.clone() {
                self.overwrite(id, write);
            }
        }
    }

    fn copies(&mut self, id: SiteId) -> SiteId {
        if let Some(copies) = self.flow.sites[id].copies {
            return copies;
        }
        let (shape, fields) = (self.flow.sites[id].shape, self.field_nodes(id));
        let copies = self.site(shape, fields.len());
        self.flow.sites[copies].summary = self.flow.sites[id].summary;
        self.flow.sites[copies].copies = Some(copies);
        self.flow.sites[id].copies = Some(copies);
        for (from, to) in fields.into_iter().zip(self.field_nodes(copies)) {
            self.include(from, to);
        }
        copies
    }

    /// Applies the closures of a site to arguments.
    fn call(&mut self, site: SiteId, args: &[Node], to: Node) {
        let (closure, held) = match self.flow.sites[site].shape {
            Shape::Partial(closure, held) => (closure, held),
            _ => (site, 0),
        };
        let Shape::Closure(function) = self.flow.sites[closure].shape else {
            return;
        };
        let callee = &self.program.functions[function];
        self.declare(function);
        // The VM reads the code, and the arity before it, even if the closure only gets some arguments.
        self.needed.push(self.flow.sites[closure].fields[0].0);
        let nodes = &self.flow.functions[&function];
        let (params, result): (Vec<_>, _) = (
            callee
                .params()
                .iter()
                .map(|&param| nodes.var(param))
                .collect(),
            nodes.result,
        );
        for (&param, &arg) in params[held..callee.arity].iter().zip(args) {
            self.include(arg, param);
        }
        let Some(surplus) = args.get(callee.arity - held..) else {
            let key = (closure, held + args.len());
            let partial = self
                .flow
                .partials
                .get(&key)
                .copied()
                .unwrap_or_else(|| self.site(Shape::Partial(key.0, key.1), 0));
            self.flow.partials.insert(key, partial);
            return self.add_site(to, partial);
        };
        self.enter(function);

        self.add_site(params[callee.arity], closure);
        if surplus.is_empty() {
            self.include(result, to);
        } else if self.edges.insert((result, surplus[0])) {
            // The pair is no edge: it only records that this rule has been added.
            self.needed.push(result);
            self.watch(
                result,
                Rule::Apply {
                    args: Rc::from(surplus),
                    to,
                },
            );
        }
    }

    /// Only a closure's own code reads its captures, so they need not escape with it. That ends
    /// once such a read meets *unknown*, which could be any closure that has escaped.
    pub(super) fn let_captures_escape(&mut self) {
        if !std::mem::replace(&mut self.captures_escape, true) {
            for id in self.flow.sites.keys() {
                if matches!(
                    self.flow.sites[id],
                    Site {
                        escaped: true,
                        shape: Shape::Closure(_),
                        ..
                    }
                ) {
                    self.load(id, None, self.common.escape);
                }
            }
        }
    }

    fn escape(&mut self, id: SiteId) {
        let Common {
            unknown, escape, ..
        } = self.common;
        let site = &mut self.flow.sites[id];
        if std::mem::replace(&mut site.escaped, true) {
            return;
        }
        let shape = site.shape;
        let life = self.static_object(id).map(|object| object.life);
        let remaining = |function: FunctionId, held| self.program.functions[function].arity - held;
        match shape {
            Shape::Closure(function) => {
                self.call(id, &vec![unknown; remaining(function, 0)], escape);
                // Its code may then also run in a copy of it.
                let callee = &self.program.functions[function];
                let own = self.flow.functions[&function].var(callee.params()[callee.arity]);
                self.include(self.common.copies, own);
                if !self.captures_escape {
                    return;
                }
            }
            Shape::Partial(closure, held) => {
                if let Shape::Closure(function) = self.flow.sites[closure].shape {
                    self.call(id, &vec![unknown; remaining(function, held)], escape);
                }
                return;
            }
            Shape::Boxed(_) => {}
            _ if life == Some(Life::Literal) => {
                self.escaped_literals.push(id);
                for write in self.blind_writes.clone() {
                    self.overwrite(id, write);
                }
            }
            _ => self.overwrite_all(id),
        }
        self.load(id, None, escape);
    }

    pub(super) fn apply_to_site(&mut self, rule: &Rule, id: SiteId) {
        let shape = self.flow.sites[id].shape;
        match *rule {
            Rule::Load { index, to } => self.load(id, index, to),
            Rule::LoadElement { to } if shape == Shape::Tag(tag::FLOAT_ARRAY) => {
                self.add_plain(to, Shape::Boxed(Boxed::Float))
            }
            Rule::LoadElement { to } => self.load(id, None, to),
            Rule::Store { index, from } if shape.tag() != Some(tag::CLOSURE) => {
                self.store(id, index, from)
            }
            Rule::Complete { index, from } => self.store(id, Some(index), from),
            Rule::Flatten { to } if shape == Shape::Boxed(Boxed::Float) => {
                self.add_plain(to, Shape::Tag(tag::FLOAT_ARRAY))
            }
            Rule::Touch => self.touch(id),
            Rule::Retag if shape == Shape::Changing => self.flow.sites[id].written = true,
            Rule::Overwrite => self.overwrite_all(id),
            Rule::Fill { .. } | Rule::CopyArray { .. } => self.apply_to_array(rule, id),
            Rule::Resume { outcome } => self.resume_stack(Some(id), outcome),
            Rule::Tag { to } => self.add_ints(
                to,
                shape.tag().map_or(Ints::Any, |tag| Ints::one(tag.into())),
            ),
            Rule::Duplicate { to } => {
                let is_empty = self.flow.sites[id].object == Some(self.program.known.empty_array);
                let copies = if is_empty { id } else { self.copies(id) };
                self.add_site(to, copies);
            }
            Rule::Apply { ref args, to } => self.call(id, args, to),
            Rule::Narrow { ref test, to } if test.passes(shape.tag()) => self.add_site(to, id),
            Rule::Method { label, to } => self.find_method(id, label, to),
            Rule::Send(ref message) => self.send(message, Some(id)),
            Rule::Escape => self.escape(id),
            Rule::Inspect { .. } if shape.tag() == Some(tag::CLOSURE) => {}
            Rule::Inspect { writes: false } => self.load(id, None, self.common.inspect),
            Rule::Inspect { writes: true } => {
                self.load(id, None, self.common.update);
                // Such a primitive keeps its state in blocks of a mutable type, which no literal has.
                if (self.static_object(id)).is_none_or(|object| object.life != Life::Literal) {
                    self.store(id, None, self.common.any_int);
                    self.touch(id);
                }
            }
            Rule::Serialise if shape.tag() != Some(tag::CLOSURE) => {
                self.load(id, None, self.common.serialise)
            }
            _ => {}
        }
    }
}
