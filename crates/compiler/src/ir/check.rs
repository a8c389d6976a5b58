//! Tests the invariants of the IR. The lifter's output is always checked, since it is only as
//! sound as its input; in a debug build, so is that of every pass.

use super::*;
use cranelift_entity::SecondaryMap;

/// Names the first invariant that the function breaks.
pub fn function(function: &Function) -> Result<(), String> {
    let graph = Graph::new(function);
    let (order, last) = graph.dominator_order();
    let mut position = SecondaryMap::<Label, u32>::new();
    for (index, &label) in (0..).zip(&order) {
        position[label] = index;
    }
    let dominates = |a: Label, b: Label| (position[a]..=last[a]).contains(&position[b]);
    let mut defined = SecondaryMap::<Var, Option<Label>>::new();
    for &label in &graph.order {
        let block = &function.blocks[label];
        let require = |holds: bool, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(format!("{label} of {}: {rule}", function.name))
            }
        };
        let check_operands = |defined: &SecondaryMap<Var, Option<Label>>,
                              args: &[Operand],
                              reprs: Option<&[Repr]>| {
            let in_scope = args
                .iter()
                .filter_map(|arg| arg.var())
                .all(|var| defined[var].is_some_and(|home| dominates(home, label)));
            require(in_scope, "a variable is used where it is not defined")?;
            let fits = |(&arg, &repr): (&Operand, &Repr)| {
                arg == Operand::Undefined || function.repr(arg) == repr
            };
            let matching = reprs
                .is_none_or(|reprs| args.len() == reprs.len() && args.iter().zip(reprs).all(fits));
            require(matching, "an operand has the wrong representation")
        };
        for &param in &block.params {
            require(
                defined[param].replace(label).is_none(),
                "a parameter is defined twice",
            )?;
        }
        for instr in &block.instrs {
            let reprs = if let Op::Basic(operation) = instr.op {
                Some(operation.operands())
            } else {
                None
            };
            check_operands(&defined, &instr.args, reprs)?;
            require(
                defined[instr.result].replace(label).is_none(),
                "a variable is defined twice",
            )?;
        }
        let end = &block.end;
        let reprs: Option<Vec<_>> = (end.exit == Exit::Jump).then(|| {
            function.blocks[end.targets[0]]
                .params
                .iter()
                .map(|&param| function.vars[param].repr)
                .collect()
        });
        check_operands(&defined, &end.args, reprs.as_deref())?;
        require(
            graph.latches(label).all(|latch| dominates(label, latch)),
            "a loop has two entries",
        )?;
        let in_try = graph.handler[label].is_some();
        require(
            if in_try {
                end.exit != Exit::Return
            } else {
                end.exit != Exit::EndTry
            },
            "handlers do not nest",
        )?;
        for (index, &target) in end.targets.iter().enumerate() {
            let is_handler = end.exit == Exit::Try && index == 1;
            let params = if end.exit == Exit::Jump {
                end.args.len()
            } else {
                usize::from(is_handler)
            };
            require(
                target != ENTRY && function.blocks[target].params.len() == params,
                "a target has other parameters",
            )?;
            require(
                !is_handler || graph.predecessors[target].len() == 1,
                "a handler is jumped to",
            )?;
            let handler = match end.exit {
                Exit::Try if index == 0 => Some(end.targets[1]),
                Exit::EndTry => graph.handlers(label).nth(1),
                _ => graph.handler[label],
            };
            require(
                graph.handler[target] == handler,
                "paths join under different handlers",
            )?;
        }
    }
    Ok(())
}

/// In a debug build, panics if `pass` has broken an invariant.
pub fn after(pass: &str, checked: &Function) {
    if cfg!(debug_assertions)
        && let Err(problem) = function(checked)
    {
        panic!("after {pass}, {problem}\n{checked}");
    }
}
