//! Calls of methods.
//!
//! A static table gives only the method that has the label, and each method gets as its `self` only
//! the objects that have it. So a class's own calls on `self` can become direct.

use super::*;
use ocaml_riot_image::block::tag;
use std::rc::Rc;

/// A call of `closure`, which was looked up in the first of `args`.
pub(super) struct Message {
    pub lookup: Lookup,
    pub closure: Node,
    pub args: Rc<[Node]>,
    pub to: Node,
}

impl Analysis<'_> {
    /// Has `to` hold a method of the `objects`: any of them, if it is not known which.
    pub(super) fn look_up(&mut self, objects: Node, lookup: Option<Lookup>, to: Node) {
        let (table, first) = (self.node(), Some(0));
        self.depend(to, table);
        let rule = match lookup {
            Some(Lookup::Label(label)) => Rule::Method { label, to },
            Some(Lookup::Slot(slot)) => Rule::Load {
                index: Some(slot),
                to,
            },
            None => {
                self.add_ints(to, Ints::one(0));
                Rule::Load { index: None, to }
            }
        };
        self.watch(table, rule);
        self.watch(
            objects,
            Rule::Load {
                index: first,
                to: table,
            },
        );
    }

    pub(super) fn find_method(&mut self, table: SiteId, label: i32, to: Node) {
        let program = self.program;
        let content = (self.flow.sites[table].object).map(|id| &program.objects[id].content);
        let Some((content, labels)) = content.and_then(|table| Some((table, table.labels()?)))
        else {
            return self.take_any_method(table, to);
        };
        let searched = self.node();
        self.needed.push(searched);
        for index in labels.chain([0]) {
            self.load(table, Some(index as u32), searched);
        }
        match content.method(label) {
            Some(index) => self.load(table, Some(index as u32), to),
            None => self.add_ints(to, Ints::one(0)),
        }
        self.searched_tables.push((table, to));
    }

    /// A label that a table lacks gives 0.
    fn take_any_method(&mut self, table: SiteId, to: Node) {
        self.load(table, None, to);
        self.add_ints(to, Ints::one(0));
    }

    /// Gives up on the labels of the tables that have turned out to change, and tells whether any has.
    pub(super) fn doubt_written_tables(&mut self) -> bool {
        let sites = &self.flow.sites;
        let is_written = |(table, _): &mut (SiteId, Node)| sites[*table].written;
        let written: Vec<_> = self.searched_tables.extract_if(.., is_written).collect();
        for &(table, to) in &written {
            self.take_any_method(table, to);
        }
        !written.is_empty()
    }

    /// Sends a message to the blocks of a site, or to *unknown*.
    pub(super) fn send(&mut self, message: &Message, receiver: Option<SiteId>) {
        let (mut args, to) = (message.args.to_vec(), message.to);
        let is_object = |&id: &SiteId| self.flow.sites[id].shape == Shape::Tag(tag::OBJECT);
        let closure = if let Some(site) = receiver.filter(is_object) {
            let [object, closure] = [(); 2].map(|()| self.node());
            self.add_site(object, site);
            self.depend(object, std::mem::replace(&mut args[0], object));
            self.look_up(object, Some(message.lookup), closure);
            closure
        } else if self.edges.insert((args[0], args[0])) {
            // It is an ordinary call after all. The pair is no edge: it only records that.
            message.closure
        } else {
            return;
        };
        let args = args.into();
        self.watch(closure, Rule::Apply { args, to });
    }
}

impl Flow {
    /// The tables of the node's objects, if they are all static and never change.
    pub fn tables(&self, objects: Node) -> Option<Vec<ObjectId>> {
        let mut tables = Vec::new();
        for object in self.sites(objects)? {
            for table in self.sites(object.fields.first()?.0)? {
                tables.push(table.object.filter(|_| !table.written && !table.escaped)?);
            }
        }
        tables.sort();
        tables.dedup();
        Some(tables)
    }
}
