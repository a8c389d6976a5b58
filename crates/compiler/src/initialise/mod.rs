//! Runs the top level at build time, on the VM, and leaves only the rest of it for the device.
//!
//! It stops before the first thing that depends on the device or the moment, and when it takes
//! too long or too much memory. It can only stop at a *checkpoint*: a place in the top level
//! outside every loop, `try` and recursive definition, where the whole state is the heap and some
//! variables. One run finds the last checkpoint that is reached, and a second ends there and hands
//! over that state.

mod snapshot;

use crate::ir::*;
use crate::{Error, emit};
use ocaml_riot_vm::host::{Machine, STOPPED};
use ocaml_riot_vm::{Arguments, Effect, Entry, Primitive, Returns, Stream, System, Use, Value, Vm};
use rustc_hash::FxHashSet;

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

/// A board that no primitive gets to, and what the last checkpoint was given.
#[derive(Default)]
struct Recorder(Option<Value>);

impl System for Recorder {
    fn write(&mut self, _: Stream, _: &[u8]) {}

    fn read(&mut self, _: &mut [u8]) -> usize {
        0
    }

    fn uptime_us(&mut self) -> u64 {
        0
    }

    fn entropy(&mut self) -> u32 {
        0
    }
}

const CHECKPOINT: Primitive = Primitive {
    names: &["checkpoint"],
    path: "",
    arguments: &[Use::Escape],
    returns: Returns::Unit,
    effect: Effect::World,
    roles: &[],
    needs: None,
};

fn stop(vm: &mut Vm<Recorder>, _: Arguments) -> ocaml_riot_vm::Result<u32> {
    Err(vm.exit(STOPPED))
}

fn checkpoint(vm: &mut Vm<Recorder>, arguments: Arguments) -> ocaml_riot_vm::Result<u32> {
    if vm.heap_bytes() > MAX_LIVE_BYTES
        && (!vm.collect_in_primitive(arguments, 0, true) || vm.heap_bytes() > MAX_LIVE_BYTES)
    {
        return stop(vm, arguments);
    }
    record(vm, arguments)
}

fn record(vm: &mut Vm<Recorder>, mut arguments: Arguments) -> ocaml_riot_vm::Result<u32> {
    vm.board.0 = Some(Value::from_bits(arguments.word()));
    Ok(Value::UNIT.bits())
}

/// A position in the top level: before the instruction of this index.
type Point = (Label, usize);

pub fn run(program: &mut Program) -> Result<(), Error> {
    let mut entries: Vec<Entry<Recorder>> = ocaml_riot_vm::prims::entries().collect();
    entries.resize(program.primitives.len(), stop);
    for (entry, _) in entries
        .iter_mut()
        .zip(program.primitives.values())
        .filter(|(_, primitive)| primitive.effect == Effect::World)
    {
        *entry = stop;
    }
    entries.extend([stop, checkpoint]);

    let points = checkpoints(program);
    let marked = rehearsal(program, |function, checkpoint| {
        for (number, &(label, index)) in points.iter().enumerate().rev() {
            let mark = function.instr(
                Repr::Value,
                checkpoint,
                &[Operand::Int(number as i32)],
                Place::default(),
            );
            function.blocks[label].instrs.insert(index, mark);
        }
    });
    let reached = match perform(marked, &entries, ARENA_BYTES) {
        // The program may well fit once it is optimised.
        Err(Error::TooLarge(_) | Error::TooLargeAt { .. }) => None,
        outcome => outcome?.1.vm.board.0,
    };
    let Some(&point) = reached.and_then(|number| points.get(number.as_int() as usize)) else {
        return Ok(());
    };

    let (rest, live) = rest_after(&program.functions[program.toplevel], point);
    let cut = rehearsal(program, |function, checkpoint| {
        hand_over(function, point, &live, checkpoint)
    });
    entries.splice(entries.len() - 1.., [record as Entry<Recorder>]);
    let (layout, machine) = perform(cut, &entries, SECOND_ARENA_BYTES)?;
    // A program that has broken its typing leaves a heap that makes no sense, and is left to do so on the device.
    let Some(values) = machine
        .vm
        .board
        .0
        .and_then(|state| snapshot::read(program, &layout, &machine, state))
    else {
        return Ok(());
    };
    program.next_identity = machine.vm.next_identity;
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
            let may_stop = match instr.op {
                Op::InitField(_) => false,
                Op::Wide(_) => true,
                _ => program.has_effect(instr),
            };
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

/// A copy of the program for one run, with a top level that `change` has given checkpoints.
fn rehearsal(program: &Program, change: impl FnOnce(&mut Function, Op)) -> Program {
    let mut copy = program.clone();
    let [stop, checkpoint] = [(); 2].map(|()| Op::Primitive(copy.primitives.push(CHECKPOINT)));
    for instr in copy
        .functions
        .values_mut()
        .flat_map(|function| function.blocks.values_mut())
        .flat_map(|block| &mut block.instrs)
    {
        // Nothing can be due before the first finaliser is registered, which ends the run.
        if program.has_role(instr.op, Role::StartFinaliser) {
            (instr.op, instr.args) = (Operation::add.into(), [UNIT, UNIT][..].into());
        } else if let Op::Refuse(_) | Op::Wide(_) | Op::Effect(_) = instr.op {
            (instr.op, instr.args) = (stop, [UNIT][..].into());
        }
    }
    change(&mut copy.functions[program.toplevel], checkpoint);
    copy
}

fn perform<'entries>(
    mut program: Program,
    entries: &'entries [Entry<Recorder>],
    arena_bytes: u32,
) -> Result<(emit::Layout, Machine<'entries, Recorder>), Error> {
    let (image, layout) = emit::Code::of(&mut program)?.image(&program, emit::Vocabulary::Full)?;
    let mut machine = Machine::new(&image, entries, Recorder::default(), arena_bytes)
        .map_err(Error::Initialise)?;
    machine.run_bounded(FUEL, LARGEST_BLOCK_BYTES);
    Ok((layout, machine))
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

/// Ends the top level at `point`, with a checkpoint that gets a list: first a list of the values of
/// the modules, and then the live variables.
fn hand_over(function: &mut Function, (label, index): Point, live: &[Var], checkpoint: Op) {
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
    function.emit(&mut instrs, checkpoint, &[list], at);
    function.blocks[label].instrs = instrs;
    function.blocks[label].end = End::default();
}
