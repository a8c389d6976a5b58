//! Two changes to the shape of a function: loops for tail calls, and no handler where nothing raises.

use crate::ir::*;
use cranelift_entity::SecondaryMap;

/// Turns the function's tail calls of itself into jumps.
pub fn make_loops(function: &mut Function, id: FunctionId) -> bool {
    let is_self_call = |block: &Block| {
        block
            .tail_call()
            .is_some_and(|call| call.op == Op::Call(id))
    };
    if !function.blocks.values().any(is_self_call) {
        return false;
    }
    let body = std::mem::take(&mut function.blocks[ENTRY]);
    let params: Vec<_> = body
        .params
        .iter()
        .map(|&param| function.vars.push(function.vars[param]))
        .collect();
    let args: Vec<_> = params.iter().map(|&param| param.into()).collect();
    let (at, header) = (body.end.at, function.blocks.push(body));
    function.blocks[ENTRY] = Block {
        params,
        instrs: Vec::new(),
        end: End::jump(header, &args, at),
    };
    for block in function
        .blocks
        .values_mut()
        .filter(|block| is_self_call(block))
    {
        if let Some(call) = block.instrs.pop() {
            block.end = End::jump(header, &call.args, call.at);
        }
    }
    true
}

/// Removes each `try` whose body cannot raise, not even for lack of memory.
pub fn drop_idle_handlers(function: &mut Function, graph: &Graph) -> bool {
    let mut is_needed = SecondaryMap::<Label, bool>::new();
    for &label in &graph.order {
        let block = &function.blocks[label];
        let may_raise = |instr: &Instr| match instr.op {
            Op::Basic(operation) => matches!(operation.class(), Class::Check | Class::Allocate),
            Op::Field(_) | Op::InitField(_) => false,
            _ => true,
        };
        if let Some(handler) = graph.handler[label] {
            is_needed[handler] |=
                matches!(block.end.exit, Exit::Raise(_)) || block.instrs.iter().any(may_raise);
        }
    }
    let mut changed = false;
    for &label in &graph.order {
        let end = &mut function.blocks[label].end;
        let handler = match end.exit {
            Exit::Try => Some(end.targets[1]),
            Exit::EndTry => graph.handler[label],
            _ => None,
        };
        if handler.is_some_and(|handler| !is_needed[handler]) {
            *end = End::jump(end.targets[0], &[], end.at);
            changed = true;
        }
    }
    changed
}
