//! Turns a function's tail calls of itself into jumps.

use crate::ir::*;

pub fn run(function: &mut Function, id: FunctionId) -> bool {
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
