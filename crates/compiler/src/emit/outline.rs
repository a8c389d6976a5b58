//! Cuts a function whose `try`s nest too deep for one frame into several functions.
//!
//! Each `try` in force takes two slots, which cannot be spilled. So the body of a deep one becomes
//! a function of its own, which returns the number of the way by which it leaves the `try`. The
//! pieces share their variables in the blocks that [`spill`] makes.

use super::spill::{self, Extent, Spilled};
use crate::ir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

/// A function is cut if it has more `try`s in force than this.
const MAX_DEPTH: usize = 48;
/// How many each piece then has, which is few enough that it needs no second spilling.
const PIECE_DEPTH: usize = 20;

/// Needs the program lowered, and leaves it so.
pub fn program(program: &mut Program) {
    let functions: Vec<_> = Reach::of(program).functions().collect();
    for id in functions {
        let tries = tries(&program.functions[id]);
        if tries.iter().all(|&(_, depth)| depth <= MAX_DEPTH) {
            continue;
        }
        program.with_function(id, |function, program| {
            let Spilled {
                function: mut spilled,
                stores,
            } = spill::spill(function, Extent::Everywhere);
            // Inner ones go first, so that no block moves twice.
            for &(label, depth) in tries.iter().rev() {
                if depth % PIECE_DEPTH == 0 {
                    outline(&mut spilled, label, &stores, program);
                }
            }
            clean(&mut spilled, program);
            *function = spilled;
        });
    }
}

/// The blocks that end in a `Try`, outer ones first, and how many `try`s are in force in each body.
fn tries(function: &Function) -> Vec<(Label, usize)> {
    let graph = Graph::new(function);
    let mut depths = SecondaryMap::<Label, usize>::new();
    let mut tries = Vec::new();
    for &label in &graph.order {
        let end = &function.blocks[label].end;
        if end.exit == Exit::Try {
            let depth = 1 + graph.handler[label].map_or(0, |outer| depths[outer]);
            depths[end.targets[1]] = depth;
            tries.push((label, depth));
        }
    }
    tries
}

/// Replaces the body of the `try` that ends block `start` by a call.
fn outline(function: &mut Function, start: Label, stores: &[Var], program: &mut Program) {
    let End { targets, at, .. } = function.blocks[start].end.clone();
    let (mut piece, exits) = take_body(function, targets[0], stores, at);
    clean(&mut piece, program);
    let callee = Op::Call(program.functions.push(piece));

    let args: Vec<_> = stores.iter().map(|&store| store.into()).collect();
    let mut instrs = Vec::new();
    let way = function.emit(&mut instrs, callee, &args, at);
    let ways: Vec<_> = exits
        .into_iter()
        .map(|end| {
            function.blocks.push(Block {
                end,
                ..Block::default()
            })
        })
        .collect();
    let call = function.blocks.push(Block {
        params: Vec::new(),
        instrs,
        end: End::new(Exit::Switch(ways.len() as u32), &[way], &ways, at),
    });
    function.blocks[start].end.targets[0] = call;
    super::switch::lower(function, call);
}

/// Moves the blocks of a `try`'s body to a new function. Also gives the `EndTry` that each of
/// its results stands for.
fn take_body(
    function: &mut Function,
    first: Label,
    stores: &[Var],
    at: Place,
) -> (Function, Vec<End>) {
    let mut piece = Function {
        name: function.name.clone(),
        arity: stores.len(),
        vars: function.vars.clone(),
        ..Function::default()
    };
    let entry = piece.blocks.push(Block::default());
    let mut labels = FxHashMap::from_iter([(first, piece.blocks.push(Block::default()))]);
    piece.blocks[entry].params = stores.to_vec();
    piece.blocks[entry].end = End::jump(labels[&first], &[], at);

    let mut exits = Vec::new();
    // Each block with the number of the body's own `try`s that are in force in it.
    let mut pending = vec![(first, 0)];
    while let Some((label, depth)) = pending.pop() {
        let mut block = std::mem::take(&mut function.blocks[label]);
        if block.end.exit == Exit::EndTry && depth == 0 {
            let way = Operand::Int(exits.len() as i32);
            let end = End::new(Exit::Return, &[way], &[], block.end.at);
            exits.push(std::mem::replace(&mut block.end, end));
        }
        for (index, target) in block.end.targets.iter_mut().enumerate() {
            let depth = match block.end.exit {
                Exit::Try if index == 0 => depth + 1,
                Exit::EndTry => depth - 1,
                _ => depth,
            };
            *target = *labels.entry(*target).or_insert_with(|| {
                pending.push((*target, depth));
                piece.blocks.push(Block::default())
            });
        }
        piece.blocks[labels[&label]] = block;
    }
    (piece, exits)
}
