//! Copies a function that applies a closure again and again, once for each closure that its
//! callers pass. Flow analysis then finds one target in each copy. This does for recursive
//! functions what inlining does for others, and gives each instance of a functor its own code.

use super::simplify::simplify;
use super::size::size;
use crate::ir::*;
use crate::options::Enabled;
use cranelift_entity::SecondaryMap;
use ocaml_riot_image::block::tag;
use rustc_hash::FxHashMap;

const MAX_SIZE: usize = 400;
const MAX_COPIES: usize = 8;

/// For some parameters, a static object or the code of a closure.
type Bindings = Vec<(usize, Operand)>;

/// The code of each closure that a function makes.
pub fn known_closures(function: &Function) -> FxHashMap<Var, Operand> {
    let closures = function
        .instrs()
        .filter(|instr| instr.op == Op::Block(tag::CLOSURE));
    closures
        .map(|instr| (instr.result, instr.args[0]))
        .collect()
}

pub fn closure_code(
    program: &Program,
    closures: &FxHashMap<Var, Operand>,
    operand: Operand,
) -> Option<Operand> {
    match operand {
        Operand::Var(var) => closures
            .get(&var)
            .copied()
            .filter(|code| matches!(code, Operand::Code(_))),
        Operand::Object(object) => Some(&program.objects[object].content)
            .filter(|content| content.tag() == tag::CLOSURE)?
            .fields()
            .first()
            .copied(),
        _ => None,
    }
}

/// For each parameter, whether it or one of its fields is applied by an instruction that `counts`,
/// or passed to a parameter that `applies`.
pub fn applied_parameters(
    function: &Function,
    counts: impl Fn(Label, &Instr) -> bool,
    applies: impl Fn(FunctionId, usize) -> bool,
) -> Vec<bool> {
    let mut roots = SecondaryMap::<Var, Option<usize>>::new();
    for (index, &param) in function.params().iter().enumerate() {
        roots[param] = Some(index);
    }
    let mut applied = vec![false; function.params().len()];
    for (label, block) in &function.blocks {
        for instr in &block.instrs {
            for (position, arg) in instr.args.iter().enumerate() {
                let Some(root) = arg.var().and_then(|var| roots[var]) else {
                    continue;
                };
                match instr.op {
                    Op::Field(_) => roots[instr.result] = Some(root),
                    Op::Apply => {
                        applied[root] |= position + 1 == instr.args.len() && counts(label, instr)
                    }
                    Op::Call(callee) => applied[root] |= applies(callee, position),
                    _ => {}
                }
            }
        }
    }
    applied
}

/// The parameters that are worth binding: applied other than as the function's last act, and
/// passed on unchanged when it calls itself.
fn callbacks(program: &Program) -> SecondaryMap<FunctionId, Vec<bool>> {
    let mut callbacks = SecondaryMap::<FunctionId, Vec<bool>>::new();
    for _ in 0..4 {
        for id in program.live_functions() {
            let function = &program.functions[id];
            let counts =
                |label: Label, instr: &Instr| function.blocks[label].tail_call() != Some(instr);
            let mut applied = applied_parameters(function, counts, |callee, position| {
                callbacks[callee].get(position) == Some(&true)
            });
            for call in function.instrs().filter(|instr| instr.op == Op::Call(id)) {
                applied
                    .iter_mut()
                    .zip(function.params())
                    .zip(&call.args)
                    .for_each(|((applied, &param), &arg)| *applied &= arg == param.into());
            }
            callbacks[id] = applied;
        }
    }
    callbacks
}

pub fn run(program: &mut Program, enabled: Enabled) -> bool {
    let callbacks = callbacks(program);
    let mut pending = program.live_functions();
    let mut callers = SecondaryMap::<FunctionId, usize>::new();
    for &id in &pending {
        for callee in program.functions[id]
            .callees()
            .filter(|&callee| callee != id)
        {
            callers[callee] += 1;
        }
    }
    for id in Reach::of(program).in_closures {
        callers[id] += 1;
    }
    let mut budget = 600
        + pending
            .iter()
            .map(|&id| size(&program.functions[id]))
            .sum::<usize>()
            / 4;
    let mut copies = FxHashMap::<(FunctionId, Bindings), FunctionId>::default();
    let mut counts = SecondaryMap::<FunctionId, usize>::new();

    while let Some(id) = pending.pop() {
        let closures = known_closures(&program.functions[id]);
        for label in program.functions[id].blocks.keys() {
            for index in 0..program.functions[id].blocks[label].instrs.len() {
                let call = &program.functions[id].blocks[label].instrs[index];
                let Op::Call(callee) = call.op else { continue };
                let bind = |(position, &arg): (usize, &Operand)| {
                    let code = closure_code(program, &closures, arg)
                        .filter(|_| callbacks[callee].get(position) == Some(&true))?;
                    let may_be_named = arg.is_constant() && !program.is_droppable(arg);
                    Some((position, if may_be_named { arg } else { code }))
                };
                let key = (
                    callee,
                    call.args
                        .iter()
                        .enumerate()
                        .filter_map(bind)
                        .collect::<Bindings>(),
                );
                if key.1.is_empty() || callee == id {
                    continue;
                }
                if !copies.contains_key(&key) {
                    let cost = size(&program.functions[callee]);
                    if callers[callee] < 2
                        || cost > MAX_SIZE.min(budget)
                        || counts[callee] == MAX_COPIES
                    {
                        continue;
                    }
                    (budget, counts[callee]) = (budget - cost, counts[callee] + 1);
                    let copy = copy(program, &key, enabled);
                    for inner in program.functions[copy].callees() {
                        callers[inner] += 1;
                    }
                    pending.push(copy);
                    copies.insert(key.clone(), copy);
                }
                program.functions[id].blocks[label].instrs[index].op = Op::Call(copies[&key]);
            }
        }
    }
    !copies.is_empty()
}

fn copy(
    program: &mut Program,
    (original, bindings): &(FunctionId, Bindings),
    enabled: Enabled,
) -> FunctionId {
    let id = program.functions.push(program.functions[*original].clone());
    program.with_function(id, |function, program| {
        let instrs = function
            .blocks
            .values_mut()
            .flat_map(|block| &mut block.instrs);
        for instr in instrs.filter(|instr| instr.op == Op::Call(*original)) {
            instr.op = Op::Call(id);
        }
        let constants = bindings
            .iter()
            .filter(|(_, bound)| matches!(bound, Operand::Object(_)));
        function.substitute(
            &constants
                .map(|&(position, object)| (function.params()[position], object))
                .collect(),
        );
        simplify(function, id, program, enabled, false);
    });
    id
}
