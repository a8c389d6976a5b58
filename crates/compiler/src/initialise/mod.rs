//! Runs the top level at build time, on the VM, and leaves only the rest of it for the device.
//!
//! It stops before the first thing that depends on the device or the moment, and when it takes
//! too long or too much memory. It can only stop at a *checkpoint*: a place in the top level
//! outside every loop, `try` and recursive definition, where the whole state is the heap and some
//! variables. One run finds the last checkpoint that is reached, and a second ends there and hands
//! over that state.

mod snapshot;
mod wide;

use crate::ir::*;
use crate::{Error, emit};
use ocaml_riot_vm::Value;
use ocaml_riot_vm::host::{self, Limits, Onlooker};
use rustc_hash::FxHashSet;
use snapshot::Snapshot;

/// How many instructions may run.
const FUEL: u64 = 5_000_000;
/// The first run stops if it needs more, so no result depends on this.
const ARENA_BYTES: u32 = 1 << 20;
/// The second run also keeps the modules' values that are not used again.
const SECOND_ARENA_BYTES: u32 = 16 << 20;
/// A larger block is cheaper to make on the device than to store.
const LARGEST_BLOCK_BYTES: u32 = 2100;
/// The most live data at a checkpoint.
const MAX_LIVE_BYTES: u32 = 48 << 10;

/// What the code of a run tells the compiler, as the first argument of a probe.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(i32)]
enum Signal {
    /// The checkpoint of this number is reached.
    Checkpoint,
    /// This list is the state at the last checkpoint.
    State,
    /// This value is about to be used.
    Use,
    /// This value is about to be used, with all that it reaches.
    Inspect,
    /// What follows cannot run at build time.
    Stop,
}

impl Signal {
    fn instr(self, function: &mut Function, probe: Op, value: Operand) -> Instr {
        let args = [Operand::Int(self as i32), value];
        function.instr(Repr::Value, probe, &args, Place::default())
    }
}

/// Acts on a signal, and tells whether the run goes on.
fn observe(run: &mut Onlooker, noted: &mut Option<Value>) -> bool {
    let signal = run
        .argument(0)
        .and_then(|number| Signal::from_repr(number.as_int()));
    let value = run.argument(1);
    match signal.zip(value) {
        Some((Signal::Checkpoint, _)) => {
            if run.heap_bytes() > MAX_LIVE_BYTES {
                run.collect();
            }
            let fits = run.heap_bytes() <= MAX_LIVE_BYTES;
            *noted = value.filter(|_| fits).or(*noted);
            fits
        }
        Some((Signal::State, _)) => {
            *noted = value;
            false
        }
        Some((Signal::Use, value)) => !wide::is_stand_in(run.view(), value),
        Some((Signal::Inspect, value)) => !wide::may_reach_stand_in(run.view(), value),
        _ => false,
    }
}

/// A position in the top level: before the instruction of this index.
type Point = (Label, usize);

pub fn run(program: &mut Program) -> Result<(), Error> {
    let points = checkpoints(program);
    let first = rehearse(program, ARENA_BYTES, |function, probe| {
        for (number, &(label, index)) in points.iter().enumerate().rev() {
            let mark = Signal::Checkpoint.instr(function, probe, Operand::Int(number as i32));
            function.blocks[label].instrs.insert(index, mark);
        }
    })?;
    let Some(&point) = first.and_then(|first| points.get(first.remains.noted.as_int() as usize))
    else {
        return Ok(());
    };

    let (rest, live) = rest_after(&program.functions[program.toplevel], point);
    let second = rehearse(program, SECOND_ARENA_BYTES, |function, probe| {
        hand_over(function, point, &live, probe)
    })?;
    // A program that has broken its typing leaves a heap that makes no sense, and is left to do so on the device.
    let Some((values, stand_ins)) = second.and_then(|snapshot| snapshot.read(program)) else {
        return Ok(());
    };
    program.with_function(program.toplevel, |function, program| {
        *function = rest;
        let unboxed =
            live.iter()
                .zip(values)
                .map(|(&var, value)| match (function.vars[var].repr, value) {
                    (repr @ (Repr::Raw | Repr::Pair), Operand::Object(boxed)) => {
                        match program.objects[boxed].content {
                            Content::Boxed(_, bits) => (var, Operand::from_bits(repr, bits)),
                            _ => (var, value),
                        }
                    }
                    _ => (var, value),
                });
        let values = unboxed.collect();
        function.substitute(&values);
        wide::restore(function, program, &stand_ins);
        clean(function, program);
    });
    Ok(())
}

/// The points before each call, and before each block's end.
fn checkpoints(program: &Program) -> Vec<Point> {
    let function = &program.functions[program.toplevel];
    let graph = Graph::new(function);
    let loops = graph.loops();
    // A recursive value starts as a placeholder, which gets its tag and its fields later.
    let filled = |instr: &Instr| {
        let fills = [Role::FillPlaceholder, Role::FillLazyPlaceholder]
            .iter()
            .any(|&role| program.has_role(instr.op, role));
        instr.args.first().filter(|_| fills)?.var()
    };
    let placeholders: FxHashSet<_> = function.instrs().filter_map(filled).collect();
    let (mut points, mut half_made) = (Vec::new(), FxHashSet::default());
    for &label in &graph.order {
        let is_outermost = loops[label].is_empty() && graph.handler[label].is_none();
        let instrs = &function.blocks[label].instrs;
        for (index, instr) in instrs.iter().enumerate() {
            // Static data never dies, so a program that can tell makes all of its own at run time.
            let unit = program.locations[instr.at]
                .function
                .split('.')
                .next()
                .unwrap_or_default();
            if program.observes_lifetimes && !is_stdlib(unit) {
                return points;
            }
            let may_stop = !matches!(instr.op, Op::InitField(_)) && program.has_effect(instr);
            if may_stop && is_outermost && half_made.is_empty() {
                points.push((label, index));
            }
            half_made.extend(placeholders.get(&instr.result).copied());
            filled(instr).inspect(|placeholder| _ = half_made.remove(placeholder));
        }
        if is_outermost && half_made.is_empty() {
            points.push((label, instrs.len()));
        }
    }
    points
}

/// Runs a copy of the program, with a top level that `change` has given probes. Gives `None` if it
/// reaches none of them, or cannot run as it is.
fn rehearse(
    program: &Program,
    arena_bytes: u32,
    change: impl FnOnce(&mut Function, Op),
) -> Result<Option<Snapshot>, Error> {
    let (mut copy, probe) = (program.clone(), program.builtin(Role::Probe));
    let functions = copy.functions.values_mut();
    let blocks = functions.flat_map(|function| function.blocks.values_mut());
    for instr in blocks.flat_map(|block| &mut block.instrs) {
        // Nothing can be due before the first finaliser is registered, which ends the run.
        if program.has_role(instr.op, Role::StartFinaliser) {
            (instr.op, instr.args) = (Operation::add.into(), [UNIT, UNIT][..].into());
        } else if let Op::Refuse(_) | Op::Effect(_) = instr.op {
            let args = [Operand::Int(Signal::Stop as i32), UNIT];
            (instr.op, instr.args) = (Op::Primitive(probe), args[..].into());
        }
    }
    change(&mut copy.functions[program.toplevel], Op::Primitive(probe));
    wide::put_stand_ins(&mut copy);
    let emitted =
        emit::Code::of(&mut copy).and_then(|code| code.image(&copy, emit::Vocabulary::Full));
    let (image, layout) = match emitted {
        // The program may well fit once it is optimised.
        Err(Error::TooLarge(_) | Error::TooLargeAt { .. }) => return Ok(None),
        emitted => emitted?,
    };
    let limits = Limits {
        arena_bytes,
        steps: FUEL,
        largest_allocation: LARGEST_BLOCK_BYTES,
    };
    let remains = host::rehearse(&image, limits, probe.as_u32() as u16, observe);
    Ok(remains.map_err(Error::Initialise)?.map(|remains| Snapshot {
        image,
        layout,
        remains,
    }))
}

/// The top level from `point` on, and the variables from before it that this uses.
fn rest_after(function: &Function, (label, index): Point) -> (Function, Vec<Var>) {
    let mut rest = function.clone();
    let first = &function.blocks[label];
    rest.blocks[ENTRY] = Block {
        params: Vec::new(),
        instrs: first.instrs[index..].to_vec(),
        end: first.end.clone(),
    };
    let order = Graph::new(&rest).order;
    let mut seen: FxHashSet<_> = order
        .iter()
        .flat_map(|&label| rest.blocks[label].definitions())
        .collect();
    let used = order
        .iter()
        .flat_map(|&label| rest.blocks[label].operands())
        .filter_map(Operand::var);
    let live = used.filter(|&var| seen.insert(var)).collect();
    (rest, live)
}

/// Has the top level gather the values of its modules in a list, and gives the ref that holds it.
fn gather_permanent(function: &mut Function) -> Operand {
    let at = Place::default();
    let gathered = function.instr(Repr::Value, Op::Block(0), &[UNIT], at);
    let list = Operand::Var(gathered.result);
    for label in function.blocks.keys() {
        let block = function.blocks[label].clone();
        let mut instrs = Vec::from_iter((label == ENTRY).then(|| gathered.clone()));
        let gather = |function: &mut Function, instrs: &mut Vec<Instr>, var: Var| {
            if function.vars[var].is_permanent && function.vars[var].repr == Repr::Value {
                let rest = function.emit(instrs, Operation::field, &[list, UNIT], at);
                let longer = function.emit(instrs, Op::Block(0), &[var.into(), rest], at);
                function.emit(instrs, Operation::set_field, &[list, UNIT, longer], at);
            }
        };
        for param in block.params {
            gather(function, &mut instrs, param);
        }
        for instr in block.instrs {
            let result = instr.result;
            instrs.push(instr);
            gather(function, &mut instrs, result);
        }
        function.blocks[label].instrs = instrs;
    }
    list
}

/// Ends the top level at `point`, with a probe that gets a list: first a list of the values of
/// the modules, and then the live variables.
fn hand_over(function: &mut Function, (label, index): Point, live: &[Var], probe: Op) {
    function.blocks[label].instrs.truncate(index);
    let permanent = gather_permanent(function);
    let mut instrs = std::mem::take(&mut function.blocks[label].instrs);
    let at = Place::default();
    let mut state = vec![function.emit(&mut instrs, Operation::field, &[permanent, UNIT], at)];
    for &var in live {
        let kind = match function.vars[var].repr {
            Repr::Raw => Some(Boxed::Int32),
            Repr::Pair => Some(Boxed::Int64),
            Repr::Value | Repr::Nothing => None,
        };
        state.push(
            kind.map(|kind| kind.boxing(var.into()))
                .map_or(var.into(), |(op, args)| {
                    function.emit(&mut instrs, op, &args, at)
                }),
        );
    }
    // A list, since one block could be too large for a bounded run.
    let list = state.into_iter().rev().fold(UNIT, |rest, value| {
        function.emit(&mut instrs, Op::Block(0), &[value, rest], at)
    });
    instrs.push(Signal::State.instr(function, probe, list));
    function.blocks[label].instrs = instrs;
    function.blocks[label].end = End::default();
}
