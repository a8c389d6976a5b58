//! Removes the unused parameters of functions that are only called directly.

use crate::ir::*;
use rustc_hash::FxHashMap;

pub fn drop_unused_parameters(program: &mut Program) {
    let reach = Reach::of(program);
    let mut kept = FxHashMap::default();
    for id in reach
        .functions()
        .filter(|id| !reach.in_closures.contains(id))
    {
        let function = &mut program.functions[id];
        let uses = function.use_counts();
        if function.params().iter().any(|&param| uses[param] == 0) {
            kept.insert(
                id,
                function
                    .params()
                    .iter()
                    .map(|&param| uses[param] > 0)
                    .collect::<Vec<_>>(),
            );
            function.blocks[ENTRY]
                .params
                .retain(|&param| uses[param] > 0);
        }
    }
    let blocks = program
        .functions
        .values_mut()
        .flat_map(|function| function.blocks.values_mut());
    for instr in blocks.flat_map(|block| &mut block.instrs) {
        if let Op::Call(callee) = instr.op
            && let Some(kept) = kept.get(&callee)
        {
            let mut kept = kept.iter();
            instr.args.retain(|_| kept.next() == Some(&true));
        }
    }
}
