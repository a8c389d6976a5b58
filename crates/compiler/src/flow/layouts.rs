//! Which fields of closures are accessed, for groups of closures that share a layout.

use super::*;
use ocaml_riot_image::block::tag;
use petgraph::unionfind::UnionFind;

pub struct Layouts<'flow> {
    flow: &'flow Flow,
    groups: UnionFind<u32>,
    /// For each group that can be renumbered, the indices that stay, in ascending order.
    kept: FxHashMap<u32, Vec<usize>>,
}

impl Flow {
    /// `accesses` has the block and the index of every access at a fixed index.
    pub fn closure_layouts(&self, accesses: &[(Node, usize)]) -> Layouts<'_> {
        let mut groups = UnionFind::new(self.sites.len());
        for &(node, _) in accesses {
            for pair in self.sets[node].sites.windows(2) {
                groups.union(pair[0].0, pair[1].0);
            }
        }
        let mut kept = FxHashMap::<u32, Vec<usize>>::default();
        for (id, site) in self
            .sites
            .iter()
            .filter(|(_, site)| site.shape.tag() == Some(tag::CLOSURE))
        {
            kept.entry(groups.find(id.0))
                .or_default()
                .extend(matches!(site.shape, Shape::Closure(_)).then_some(0));
        }
        for &(node, index) in accesses {
            let Some(first) = self.sets[node]
                .sites
                .first()
                .map(|site| groups.find(site.0))
            else {
                continue;
            };
            if self.sets[node].unknown {
                kept.remove(&first);
            }
            if let Some(indices) = kept.get_mut(&first) {
                indices.push(index);
            }
        }
        for (id, site) in &self.sites {
            if site.shape.tag() != Some(tag::CLOSURE) || site.escaped || site.is_accessed_anywhere()
            {
                kept.remove(&groups.find(id.0));
            }
        }
        for indices in kept.values_mut() {
            indices.sort_unstable();
            indices.dedup();
        }
        kept.retain(|_, indices| !indices.is_empty());
        Layouts {
            flow: self,
            groups,
            kept,
        }
    }
}

impl Layouts<'_> {
    fn of_site(&self, site: SiteId) -> Option<&[usize]> {
        self.kept.get(&self.groups.find(site.0)).map(Vec::as_slice)
    }

    /// The fields that stay in the blocks of a node which is accessed or has one site.
    pub fn of(&self, node: Node) -> Option<&[usize]> {
        self.of_site(*self.flow.sets[node].sites.first()?)
    }

    pub fn of_object(&self, object: ObjectId) -> Option<&[usize]> {
        self.of_site(self.flow.statics[object]?)
    }
}
