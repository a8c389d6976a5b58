//! Makes a function fit its frame, by keeping long-lived variables in a block on the heap.
//! Only a function with dozens of values live at once needs this, such as a long top level.

use super::deaths;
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

    let holds_heap = |&var: &Var| homes[var].is_some() && original.may_hold_heap(var.into());
    let spilled: Vec<_> = original.vars.keys().filter(holds_heap).collect();
    let deaths = deaths::of(original, &graph, &spilled);
    // The heap must not keep a value that is dead.
    let clear = |spiller: &mut Spiller, vars: Option<&Vec<Var>>| {
        for &var in vars.into_iter().flatten() {
            homes[var].inspect(|&home| spiller.store(var, home, UNIT));
        }
    };
    for (label, block) in &original.blocks {
        spiller.at = block.end.at;
        clear(&mut spiller, Some(&deaths.at_start[label]));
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
            clear(&mut spiller, deaths.at_use.get(&(label, index)));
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
        if !block.end.targets.is_empty() {
            clear(
                &mut spiller,
                deaths.at_use.get(&(label, block.instrs.len())),
            );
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
        for (index, args) in block.operand_lists().enumerate() {
            for var in args.iter().filter_map(|arg| arg.var()) {
                let life = &mut lives[var];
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
