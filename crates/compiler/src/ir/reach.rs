//! Which functions and objects the entry function refers to, directly or not.

use super::*;
use std::collections::VecDeque;

/// Something that takes space in an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Function(FunctionId),
    Object(ObjectId),
}

impl Item {
    pub fn function(self) -> Option<FunctionId> {
        match self {
            Self::Function(id) => Some(id),
            Self::Object(_) => None,
        }
    }

    pub fn object(self) -> Option<ObjectId> {
        match self {
            Self::Object(id) => Some(id),
            Self::Function(_) => None,
        }
    }

    pub fn of(operand: Operand) -> Option<Self> {
        match operand {
            Operand::Code(function) => Some(Self::Function(function)),
            Operand::Object(object) | Operand::Inside(object, _) => Some(Self::Object(object)),
            _ => None,
        }
    }
}

pub struct Reach {
    /// The nearest to the entry first.
    pub order: Vec<Item>,
    /// What refers to each item, on a shortest way from the entry or the VM.
    pub holders: FxHashMap<Item, Option<Item>>,
    /// The functions whose address is taken.
    pub in_closures: rustc_hash::FxHashSet<FunctionId>,
}

impl Reach {
    pub fn of(program: &Program) -> Self {
        Self::from_roots(program, [Item::Function(program.entry)])
    }

    pub fn from_roots(program: &Program, roots: impl IntoIterator<Item = Item>) -> Self {
        let mut reach = Self {
            order: Vec::new(),
            holders: FxHashMap::default(),
            in_closures: Default::default(),
        };
        let mut pending: VecDeque<_> = roots.into_iter().collect();
        pending.retain(|&root| reach.holders.insert(root, None).is_none());
        while let Some(item) = pending.pop_front() {
            reach.order.push(item);
            let (operands, callees): (Vec<_>, Vec<_>) = match item {
                Item::Function(id) => {
                    let function = &program.functions[id];
                    (
                        function.operands().filter_map(Item::of).collect(),
                        function.callees().map(Item::Function).collect(),
                    )
                }
                Item::Object(id) => (
                    program.objects[id]
                        .content
                        .fields()
                        .iter()
                        .copied()
                        .filter_map(Item::of)
                        .collect(),
                    Vec::new(),
                ),
            };
            let addresses = operands.iter().filter_map(|operand| operand.function());
            reach.in_closures.extend(addresses);
            for held in callees.into_iter().chain(operands) {
                reach.holders.entry(held).or_insert_with(|| {
                    pending.push_back(held);
                    Some(item)
                });
            }
        }
        reach
    }

    /// `item`, then what holds it, and so on up to a root.
    pub fn chain(&self, item: Item) -> impl Iterator<Item = Item> {
        std::iter::successors(Some(item), |item| self.holders[item])
    }

    pub fn has_function(&self, function: FunctionId) -> bool {
        self.holders.contains_key(&Item::Function(function))
    }

    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.order.iter().filter_map(|item| item.function())
    }

    pub fn objects(&self) -> impl Iterator<Item = ObjectId> {
        self.order.iter().filter_map(|item| item.object())
    }
}
