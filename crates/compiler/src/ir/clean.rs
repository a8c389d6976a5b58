//! Tidies up after other passes: drops unreachable blocks, parameters that have one value and
//! instructions whose results are not used, joins straight runs of blocks, and renumbers.

use super::*;
use cranelift_entity::SecondaryMap;

pub fn clean(function: &mut Function, program: &Program) {
    for _ in 0..4 {
        let graph = Graph::new(function);
        for (_, block) in function
            .blocks
            .iter_mut()
            .filter(|(label, _)| !graph.is_reachable(*label))
        {
            *block = Block::default();
        }
        drop_trivial_parameters(function, &graph);
        drop_dead_code(function, program, &graph);
        let opened = drop_idle_handlers(function, &graph);
        if !(bypass_empty_blocks(function) | opened) {
            break;
        }
    }
    join_blocks(function);
    renumber(function);
}

/// The blocks whose parameters are given by jumps.
fn joins(function: &Function, graph: &Graph) -> Vec<Label> {
    let by_jump = |label: &Label| {
        graph.predecessors[*label]
            .first()
            .is_some_and(|&from| function.blocks[from].end.exit == Exit::Jump)
    };
    graph
        .order
        .iter()
        .copied()
        .filter(|&label| !function.blocks[label].params.is_empty())
        .filter(by_jump)
        .collect()
}

fn retain_parameters(
    function: &mut Function,
    graph: &Graph,
    label: Label,
    keep: impl Fn(Var) -> bool,
) {
    let kept: Vec<_> = function.blocks[label]
        .params
        .iter()
        .map(|&param| keep(param))
        .collect();
    if kept.contains(&false) {
        function.blocks[label].params.retain(|&param| keep(param));
        for &from in &graph.predecessors[label] {
            let mut kept = kept.iter();
            function.blocks[from]
                .end
                .args
                .retain(|_| kept.next() == Some(&true));
        }
    }
}

/// Follows a chain of replacements to its end, and shortens it for the next time.
fn resolve(values: &mut FxHashMap<Var, Operand>, first: Operand) -> Operand {
    let chain = std::iter::successors(Some(first), |arg| values.get(&arg.var()?).copied());
    let (last, mut link) = (chain.last().unwrap_or(first), first);
    while let Some(value) = link.var().and_then(|var| values.get_mut(&var)) {
        link = std::mem::replace(value, last);
    }
    last
}

fn drop_trivial_parameters(function: &mut Function, graph: &Graph) {
    let joins = joins(function, graph);
    let mut values = FxHashMap::<Var, Operand>::default();
    loop {
        let known = values.len();
        for &label in &joins {
            for (index, &param) in function.blocks[label].params.iter().enumerate() {
                if values.contains_key(&param) {
                    continue;
                }
                let mut incoming = graph.predecessors[label]
                    .iter()
                    .map(|&from| resolve(&mut values, function.blocks[from].end.args[index]))
                    .filter(|&arg| arg != param.into());
                if let Some(first) = incoming.next()
                    && incoming.all(|other| other == first)
                {
                    values.insert(param, first);
                }
            }
        }
        if values.len() == known {
            break;
        }
    }
    for label in joins {
        retain_parameters(function, graph, label, |param| !values.contains_key(&param));
    }
    function.substitute(&values);
}

fn drop_dead_code(function: &mut Function, program: &Program, graph: &Graph) {
    #[derive(Clone, Copy, Default)]
    enum Source {
        #[default]
        Outside,
        Instr(Label, usize),
        Param(Label, usize),
    }
    let joins = joins(function, graph);
    let (mut sources, mut pending) = (SecondaryMap::<Var, Source>::new(), Vec::new());
    for &label in &joins {
        for (index, &param) in function.blocks[label].params.iter().enumerate() {
            sources[param] = Source::Param(label, index);
        }
    }
    for (label, block) in &function.blocks {
        for (index, instr) in block.instrs.iter().enumerate() {
            sources[instr.result] = Source::Instr(label, index);
            pending.extend(
                program
                    .has_effect(instr)
                    .then_some(Operand::Var(instr.result)),
            );
        }
        pending.extend(
            block
                .end
                .args
                .iter()
                .filter(|_| block.end.exit != Exit::Jump),
        );
    }
    let mut live = SecondaryMap::<Var, bool>::new();
    while let Some(operand) = pending.pop() {
        match operand
            .var()
            .filter(|&var| !std::mem::replace(&mut live[var], true))
            .map(|var| sources[var])
        {
            Some(Source::Instr(label, index)) => {
                pending.extend(&function.blocks[label].instrs[index].args)
            }
            Some(Source::Param(label, index)) => pending.extend(
                graph.predecessors[label]
                    .iter()
                    .map(|&from| function.blocks[from].end.args[index]),
            ),
            _ => {}
        }
    }
    for block in function.blocks.values_mut() {
        block.instrs.retain(|instr| live[instr.result]);
    }
    for label in joins {
        retain_parameters(function, graph, label, |param| live[param]);
    }
}

/// Tells whether a test has gone, which may leave more code dead.
fn bypass_empty_blocks(function: &mut Function) -> bool {
    let uses = function.use_counts();
    let mut decided = false;
    for label in function.blocks.keys().rev() {
        let mut end = std::mem::take(&mut function.blocks[label].end);
        for index in 0..end.targets.len() {
            // An empty loop is a cycle of such blocks, hence the bound.
            for _ in 0..4 {
                let Block {
                    params,
                    instrs,
                    end: onward,
                } = &function.blocks[end.targets[index]];
                let passed_on = |param: &Var| {
                    uses[*param] as usize
                        == onward
                            .args
                            .iter()
                            .filter(|&&arg| arg == Operand::Var(*param))
                            .count()
                };
                let is_plain = params.is_empty() && onward.args.is_empty();
                if !instrs.is_empty()
                    || onward.exit != Exit::Jump
                    || !(is_plain || end.exit == Exit::Jump && params.iter().all(passed_on))
                {
                    break;
                }
                if end.exit == Exit::Jump {
                    let given = |&arg: &Operand| {
                        params
                            .iter()
                            .position(|&param| arg == param.into())
                            .map_or(arg, |index| end.args[index])
                    };
                    end.args = onward.args.iter().map(given).collect();
                }
                end.targets[index] = onward.targets[0];
            }
        }
        if matches!(end.exit, Exit::Branch | Exit::Switch(_))
            && end.targets.windows(2).all(|pair| pair[0] == pair[1])
        {
            end = end
                .targets
                .first()
                .map_or_else(End::default, |&target| End::jump(target, &[], end.at));
            decided = true;
        }
        function.blocks[label].end = end;
    }
    decided
}

/// Appends to each block the blocks that only it jumps to.
fn join_blocks(function: &mut Function) {
    let graph = Graph::new(function);
    let mut values = FxHashMap::default();
    for &label in &graph.order {
        while let End {
            exit: Exit::Jump,
            targets,
            ..
        } = &function.blocks[label].end
            && graph.predecessors[targets[0]].len() == 1
        {
            let target = targets[0];
            let next = std::mem::take(&mut function.blocks[target]);
            let block = &mut function.blocks[label];
            values.extend(next.params.into_iter().zip(block.end.args.drain(..)));
            block.instrs.extend(next.instrs);
            block.end = next.end;
        }
    }
    function.substitute(&values);
}

/// Puts the blocks in [`Graph::order`], and numbers the variables in the order of their definitions.
fn renumber(function: &mut Function) {
    let graph = Graph::new(function);
    let (mut vars, mut renamed) = (PrimaryMap::new(), SecondaryMap::<Var, Var>::new());
    let mut blocks = PrimaryMap::with_capacity(graph.order.len());
    for &label in &graph.order {
        let mut block = std::mem::take(&mut function.blocks[label]);
        for var in block
            .params
            .iter_mut()
            .chain(block.instrs.iter_mut().map(|instr| &mut instr.result))
        {
            renamed[*var] = vars.push(function.vars[*var]);
            *var = renamed[*var];
        }
        for operand in block.operands_mut() {
            *operand = operand.var().map_or(*operand, |var| renamed[var].into());
        }
        for target in block.end.targets.iter_mut() {
            *target = Label::from_u32(graph.rank[*target]);
        }
        blocks.push(block);
    }
    (function.blocks, function.vars) = (blocks, vars);
}

/// Removes each `try` whose body cannot raise, not even for lack of memory.
fn drop_idle_handlers(function: &mut Function, graph: &Graph) -> bool {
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
