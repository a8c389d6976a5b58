//! Whole-program flow analysis: which ints and which allocation sites each variable and each
//! field may hold, which code can run, and which values are ever used.
//!
//! It is optimistic. Nothing is reachable and every set is empty until a rule says otherwise,
//! so a constructor that only a dead match arm builds keeps that arm dead. It is
//! context-insensitive; inlining and specialising give it context between runs.
//!
//! A set that grows too large, or meets a primitive that is not modelled, gets *unknown* as a
//! member. That stands for any int and any site that has *escaped*: such a site may be read,
//! written and called in any way. Bounding the sets keeps the time linear in the program.

mod arithmetic;
mod arrays;
mod branches;
mod code;
mod effects;
mod facts;
mod heap;
mod identity;
mod ints;
mod judge;
mod layouts;
mod lives;
mod methods;
mod packing;
mod primitives;
mod solver;

pub use facts::{Kind, Origin};
pub use heap::Write;
pub use judge::{Claim, Judge};
pub use packing::Packing;

use crate::ir::*;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use heap::{Shape, Site};
use ints::Ints;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use solver::{Rule, Set};
use std::collections::VecDeque;

/// A set of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct Node(u32);
entity_impl!(Node);

/// The blocks that one instruction allocates, or one static object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct SiteId(u32);
entity_impl!(SiteId);

/// The nodes of a function that can run.
pub struct Nodes {
    /// The node of variable 0. The others follow.
    first: Node,
    pub result: Node,
    graph: Graph,
    /// For each block that can run, the nodes through which each instruction, and then its end,
    /// takes its operands.
    pub operands: SecondaryMap<Label, Vec<SmallVec<[Node; 3]>>>,
    narrowed: SecondaryMap<Label, Option<(Var, Node)>>,
    reached: SecondaryMap<Label, bool>,
    /// The edges that can be taken, by their block and their position in its targets.
    taken: FxHashSet<(Label, u32)>,
    definitions: SecondaryMap<Var, Option<(Label, u32)>>,
}

impl Nodes {
    pub fn var(&self, var: Var) -> Node {
        Node(self.first.0 + var.as_u32())
    }

    pub fn reaches(&self, label: Label) -> bool {
        self.reached[label]
    }

    /// The variable that the edge into a block has tested, and what is left of it there.
    pub fn narrowed(&self, label: Label) -> Option<(Var, Node)> {
        self.narrowed[label]
    }

    pub fn takes(&self, label: Label, target: usize) -> bool {
        self.taken.contains(&(label, target as u32))
    }
}

/// What the analysis found.
pub struct Flow {
    sets: PrimaryMap<Node, Set>,
    sites: PrimaryMap<SiteId, Site>,
    pub functions: FxHashMap<FunctionId, Nodes>,
    statics: SecondaryMap<ObjectId, Option<SiteId>>,
    /// The site of each closure's partial applications, by the number of arguments that they hold.
    partials: FxHashMap<(SiteId, usize), SiteId>,
}

/// Nodes with a fixed role.
#[derive(Clone, Copy, Default)]
struct Common {
    empty: Node,
    unknown: Node,
    any_int: Node,
    /// Everything that is raised.
    exceptions: Node,
    /// What flows here escapes.
    escape: Node,
    /// What flows here is read, with all that it reaches.
    inspect: Node,
    /// As for `inspect`, and it may get new ints and bytes.
    update: Node,
    /// As for `inspect`, and it shows which of its blocks are shared.
    serialise: Node,
    /// *Unknown*, if the program may copy a block that has escaped.
    copies: Node,
}

struct Analysis<'program> {
    program: &'program Program,
    flow: Flow,
    common: Common,
    rules: Vec<Rule>,
    edges: FxHashSet<(Node, Node)>,
    /// The members of the sets that have no bound, and no order.
    in_sinks: FxHashSet<(Node, SiteId)>,
    /// For each edge out of a switch, by its two blocks, the cases that take it.
    cases: FxHashMap<(FunctionId, Label, Label), Vec<u32>>,
    constants: FxHashMap<Operand, Node>,
    /// One site stands for all new blocks of each kind that holds no values.
    plain_sites: FxHashMap<Shape, SiteId>,
    changed: VecDeque<Node>,
    new_blocks: Vec<(FunctionId, Label)>,
    /// Static sites whose fields have yet to get their first values.
    new_statics: Vec<(SiteId, ObjectId)>,
    /// The nodes that are used whatever else is.
    needed: Vec<Node>,
    captures_escape: bool,
    escaped_literals: Vec<SiteId>,
    /// The ways in which *unknown* is written.
    blind_writes: Vec<heap::Write>,
    /// The operands of each test of physical equality.
    compared: Vec<[Node; 2]>,
    /// The static tables whose labels have been relied on, with the node that got a method from each.
    searched_tables: Vec<(SiteId, Node)>,
    /// Made at the first effect.
    fibers: Option<effects::Fibers>,
}

/// Analyses the program from its entry.
pub fn analyse(program: &Program) -> Flow {
    let flow = Flow {
        sets: PrimaryMap::new(),
        sites: PrimaryMap::new(),
        functions: FxHashMap::default(),
        statics: SecondaryMap::new(),
        partials: FxHashMap::default(),
    };
    let mut analysis = Analysis {
        program,
        flow,
        common: Common::default(),
        rules: Vec::new(),
        edges: FxHashSet::default(),
        in_sinks: FxHashSet::default(),
        cases: FxHashMap::default(),
        constants: FxHashMap::default(),
        plain_sites: FxHashMap::default(),
        changed: VecDeque::new(),
        new_blocks: Vec::new(),
        new_statics: Vec::new(),
        needed: Vec::new(),
        captures_escape: false,
        escaped_literals: Vec::new(),
        blind_writes: Vec::new(),
        compared: Vec::new(),
        searched_tables: Vec::new(),
        fibers: None,
    };
    analysis.make_common_nodes();
    analysis.add_runtime_exceptions();
    analysis.enter(program.entry);
    analysis.solve();
    analysis.mark_identities();
    analysis.mark_droppable();
    analysis.mark_used();
    analysis.flow
}
