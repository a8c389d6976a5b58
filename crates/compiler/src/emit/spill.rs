//! Makes a function fit its frame, by keeping long-lived variables in a block on the heap.
//! Only a function with dozens of values live at once needs this, such as a long top level.

use crate::ir::{Operation::*, *};
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;

/// A variable stays in a slot if it is last used within so many instructions.
const NEAR: usize = 12;
/// A block with more parameters gets them through the heap.
const MAX_PARAMS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    OutsideLoops,
    Everywhere,
}

#[derive(Clone, Copy, Default)]
struct Life {
    born: (Label, usize),
    last_use: (Label, usize),
    is_long: bool,
    is_in_loop: bool,
}

struct Spiller {
    function: Function,
    /// The block for values, and the one for unboxed numbers, with the elements in use.
    stores: [(Operand, i32); 2],
    instrs: Vec<Instr>,
    at: Place,
}

pub struct Spilled {
    pub function: Function,
    /// The blocks that it makes on entry. After [`Extent::Everywhere`], they are the only
    /// variables that one basic block has from another.
    pub stores: Vec<Var>,
}

/// `original` is lowered, so its blocks are in order.
pub fn spill(original: &Function, extent: Extent) -> Spilled {
    let graph = Graph::new(original);
    let loops = graph.loops();
    let lives = lives(original, |label| !loops[label].is_empty());
    let mut function = original.clone();
    let blocks = [(); 2].map(|()| function.new_var(Repr::Value));
    let mut spiller = Spiller {
        function,
        stores: blocks.map(|block| (block.into(), 0)),
        instrs: Vec::new(),
        at: Place::default(),
    };

    let mut homes = SecondaryMap::<Var, Option<i32>>::new();
    let mut inboxes = SecondaryMap::<Var, Option<i32>>::new();
    for (label, block) in &original.blocks {
        for var in block.definitions().filter(|&var| {
            lives[var].is_long && (extent == Extent::Everywhere || !lives[var].is_in_loop)
        }) {
            homes[var] = Some(spiller.reserve(var));
        }
        if label != ENTRY && block.params.len() > MAX_PARAMS && extent == Extent::Everywhere {
            for &param in block.params.iter() {
                inboxes[param] = Some(spiller.reserve(param));
            }
        }
    }

    // One that is last used in a block's body, and in no other block, is cleared there.
    let spilled = original.vars.keys().filter(|&var| {
        let Life { born, last_use, .. } = lives[var];
        let is_local = born.0 == last_use.0
            && loops[born.0].is_empty()
            && last_use.1 < original.blocks[born.0].instrs.len()
            && graph.handler[born.0].is_none();
        homes[var].is_some() && original.may_hold_heap(var.into()) && !is_local
    });
    let mut deaths = deaths(original, &graph, &lives, spilled);
    for (label, block) in &original.blocks {
        spiller.at = block.end.at;
        for var in deaths[label].drain(..) {
            homes[var].inspect(|&home| spiller.store(var, home, UNIT));
        }
        spiller.function.blocks[label]
            .params
            .retain(|&param| inboxes[param].is_none());
        for &param in &block.params {
            if let Some(inbox) = inboxes[param] {
                spiller.load(param, inbox);
                let load = spiller.instrs.len() - 1;
                spiller.instrs[load].result = param;
            }
            if let Some(home) = homes[param] {
                spiller.store(param, home, param.into());
            }
        }
        let fetch = |spiller: &mut Spiller, arg: Operand| {
            arg.var()
                .and_then(|var| Some(spiller.load(var, homes[var]?)))
                .unwrap_or(arg)
        };
        for (index, instr) in block.instrs.iter().enumerate() {
            spiller.at = instr.at;
            let args = instr
                .args
                .iter()
                .map(|&arg| fetch(&mut spiller, arg))
                .collect();
            // The heap must not keep a value that is dead.
            for var in instr
                .args
                .iter()
                .filter_map(|arg| arg.var())
                .filter(|&var| lives[var].last_use == (label, index) && loops[label].is_empty())
            {
                if let (Some(home), Repr::Value) = (homes[var], original.vars[var].repr) {
                    spiller.store(var, home, UNIT);
                }
            }
            spiller.instrs.push(Instr { args, ..*instr });
            if let Some(home) = homes[instr.result] {
                spiller.store(instr.result, home, instr.result.into());
            }
        }
        let mut args = Operands::new();
        for (index, &arg) in block.end.args.iter().enumerate() {
            let arg = fetch(&mut spiller, arg);
            let param = (block.end.exit == Exit::Jump)
                .then(|| original.blocks[block.end.targets[0]].params[index]);
            match param.and_then(|param| Some((param, inboxes[param]?))) {
                Some((param, inbox)) => spiller.store(param, inbox, arg),
                None => args.push(arg),
            }
        }
        let block = &mut spiller.function.blocks[label];
        (block.instrs, block.end.args) = (std::mem::take(&mut spiller.instrs), args);
    }

    let [(_, values), (_, numbers)] = spiller.stores;
    let mut stores = Vec::new();
    for (result, tag, words) in [
        (blocks[0], 0, values),
        (blocks[1], tag::FLOAT_ARRAY, 2 * numbers),
    ]
    .into_iter()
    .filter(|&(.., words)| words > 0)
    {
        stores.push(result);
        let args = [tag.into(), words].map(Operand::Int)[..].into();
        spiller.function.blocks[ENTRY].instrs.insert(
            0,
            Instr {
                result,
                op: blank.into(),
                args,
                at: original.blocks[ENTRY].end.at,
            },
        );
    }
    Spilled {
        function: spiller.function,
        stores,
    }
}

fn lives(function: &Function, is_in_loop: impl Fn(Label) -> bool) -> SecondaryMap<Var, Life> {
    let mut lives = SecondaryMap::<Var, Life>::new();
    for (label, block) in &function.blocks {
        for &param in block.params.iter() {
            lives[param].born = (label, 0);
        }
        let operands = block
            .instrs
            .iter()
            .map(|instr| &instr.args)
            .chain([&block.end.args]);
        for (index, args) in operands.enumerate() {
            for var in args.iter().filter_map(|arg| arg.var()) {
                let life = &mut lives[var];
                life.last_use = (label, index);
                life.is_long |= life.born.0 != label
                    || index > life.born.1 + NEAR
                    || block.params.len() > MAX_PARAMS && block.params.contains(&var);
                life.is_in_loop |= is_in_loop(label);
            }
            if let Some(instr) = block.instrs.get(index) {
                lives[instr.result].born = (label, index);
            }
        }
    }
    lives
}

/// For each block, those of `vars` that are dead from there on, and whose last use a path to it may
/// have missed.
fn deaths(
    function: &Function,
    graph: &Graph,
    lives: &SecondaryMap<Var, Life>,
    vars: impl Iterator<Item = Var>,
) -> SecondaryMap<Label, Vec<Var>> {
    // For each block, the last one from which control can get back to it or to an earlier one.
    let mut horizons = SecondaryMap::<Label, Label>::new();
    let (mut first, mut horizon) = (0, ENTRY);
    for label in function.blocks.keys() {
        horizon = graph.latches(label).fold(horizon.max(label), Label::max);
        if horizon == label {
            (first..=label.as_u32()).for_each(|at| horizons[Label::from_u32(at)] = label);
            first = label.as_u32() + 1;
        }
    }

    // Past the horizon of its last use, a variable is dead on every path.
    let mut ending = SecondaryMap::<Label, Vec<Var>>::new();
    for var in vars {
        let Life { born, last_use, .. } = lives[var];
        ending[horizons[last_use.0.max(born.0)]].push(var);
    }
    let mut deaths = SecondaryMap::<Label, Vec<Var>>::new();
    for (label, block) in function.blocks.iter().skip(1) {
        let before = graph.predecessors[label]
            .iter()
            .filter(|&&from| from < label);
        let (Some(&first), Some(&last)) = (before.clone().min(), before.max()) else {
            continue;
        };
        // Any block of a `try` may lead to its handler.
        let is_handler = function.blocks[first].end.exit == Exit::Try && !block.params.is_empty();
        let passed = (first.as_u32()..label.as_u32()).flat_map(|at| &ending[Label::from_u32(at)]);
        let was_born = |var: &&Var| is_handler || lives[**var].born.0 <= last;
        deaths[label] = passed.filter(was_born).copied().collect();
    }
    deaths
}

impl Spiller {
    fn store_for(&mut self, var: Var) -> &mut (Operand, i32) {
        &mut self.stores[usize::from(self.function.vars[var].repr != Repr::Value)]
    }

    fn reserve(&mut self, var: Var) -> i32 {
        let (_, used) = self.store_for(var);
        *used += 1;
        *used - 1
    }

    fn emit(&mut self, operation: Operation, args: &[Operand]) -> Operand {
        self.function
            .emit(&mut self.instrs, operation, args, self.at)
    }

    fn load(&mut self, var: Var, index: i32) -> Operand {
        let place = [self.store_for(var).0, Operand::Int(index)];
        match self.function.vars[var].repr {
            Repr::Raw => {
                let wide = self.emit(float_field, &place);
                self.emit(narrow, &[wide])
            }
            Repr::Pair => self.emit(float_field, &place),
            _ => self.emit(field, &place),
        }
    }

    fn store(&mut self, var: Var, index: i32, value: Operand) {
        let block = self.store_for(var).0;
        let (operation, value) = match self.function.vars[var].repr {
            Repr::Raw => (set_float_field, self.emit(widen, &[value])),
            Repr::Pair => (set_float_field, value),
            _ => (set_field, value),
        };
        self.emit(operation, &[block, Operand::Int(index), value]);
    }
}
