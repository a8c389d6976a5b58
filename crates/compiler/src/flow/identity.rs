//! Which closures and boxed numbers the program can tell from equal ones.
//!
//! Passes share, copy and remove such blocks, which is right only if nothing asks whether two are
//! the same block. `==` asks, as do `Marshal`, which keeps sharing, and `compare`, which accepts a
//! closure and itself. So those uses are followed backward, to all that flows into them.

use super::*;
use ocaml_riot_image::block::tag;

impl Shape {
    /// Whether passes may share or copy such blocks.
    pub(super) fn is_interchangeable(self) -> bool {
        matches!(self, Self::Boxed(_)) || self.tag() == Some(tag::CLOSURE)
    }
}

impl Analysis<'_> {
    /// Whether both nodes may hold closures, or both boxes of one kind.
    fn may_hold_alike(&self, nodes: [Node; 2]) -> bool {
        let [left, right] = nodes.map(|node| {
            let shapes = self.flow.sets[node].sites.iter();
            let shapes = shapes.map(|&site| self.flow.sites[site].shape);
            let tags = shapes.filter(|shape| shape.is_interchangeable());
            let mut tags: FxHashSet<_> = tags.filter_map(Shape::tag).collect();
            if self.flow.sets[node].unknown {
                tags.extend([tag::CLOSURE, tag::FLOAT, tag::CUSTOM]);
            }
            tags
        });
        !left.is_disjoint(&right)
    }

    pub(super) fn mark_identities(&mut self) {
        let Common {
            escape,
            inspect,
            serialise,
            ..
        } = self.common;
        let mut pending: Vec<_> = (self.compared.iter().copied())
            .filter(|nodes| nodes.iter().all(|&node| self.flow.sets[node].has_blocks()))
            .chain([[serialise; 2]])
            .filter(|&nodes| self.may_hold_alike(nodes))
            .flatten()
            .collect();
        let mut holders = vec![inspect];
        holders.extend(self.flow.sets[inspect].unknown.then_some(escape));
        if !pending.is_empty() {
            let subsets = self.subsets();
            while let Some(node) = pending.pop() {
                let set = &mut self.flow.sets[node];
                if !std::mem::replace(&mut set.has_identity, true) {
                    pending.extend(set.unknown.then_some(escape));
                    pending.extend(&subsets[node]);
                    holders.push(node);
                }
            }
        }
        // A closure also reaches its own code, which is along no edge.
        for node in holders {
            for &id in &self.flow.sets[node].sites {
                let site = &mut self.flow.sites[id];
                site.has_identity |= site.shape.tag() == Some(tag::CLOSURE);
            }
        }
    }

    /// For each node, those whose values flow straight into it.
    fn subsets(&self) -> SecondaryMap<Node, SmallVec<[Node; 2]>> {
        let mut subsets = SecondaryMap::<Node, SmallVec<_>>::new();
        for (from, set) in self.flow.sets.iter().filter(|(_, set)| set.has_blocks()) {
            let narrowed = set
                .rules
                .iter()
                .filter_map(|&rule| match self.rules[rule as usize] {
                    Rule::Narrow { to, .. } => Some(to),
                    _ => None,
                });
            for to in set.supersets.iter().copied().chain(narrowed) {
                subsets[to].push(from);
            }
        }
        subsets
    }
}

impl Flow {
    /// Whether a block of this node may get to a weak pointer or a finaliser, which would see each
    /// copy of it die by itself.
    pub fn is_watched(&self, node: Node, program: &Program) -> bool {
        let mut sites = self.sets[node].sites.iter();
        program.observes_lifetimes && sites.any(|&id| self.sites[id].escaped)
    }

    /// Whether the program may tell a closure or a box of this node from an equal one.
    pub fn has_identity(&self, node: Node) -> bool {
        let set = &self.sets[node];
        set.has_identity || set.unknown || set.sites.iter().any(|&id| self.sites[id].has_identity)
    }
}
