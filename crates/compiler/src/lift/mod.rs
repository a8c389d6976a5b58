//! From the stock machine's code to the IR.

mod body;
mod data;
mod entry;
mod externals;
mod instructions;
mod libraries;
mod places;
mod shims;
mod stack;
mod wide;

use crate::Error;
use crate::ir::*;
use crate::options::{Backtraces, Options};
use crate::read::{self, Executable, Instr as Bytecode};
use cranelift_entity::PrimaryMap;
use ocaml_riot_image::block::tag;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// How deep functions may be nested in the source.
const MAX_NESTING: usize = 10_000;

/// The cells that hold what the program registers by name, and the runtime's other variables.
#[derive(Clone, Copy, Default)]
struct Cells {
    at_exit: ObjectId,
    after_main: ObjectId,
    uncaught_handler: ObjectId,
    unhandled: ObjectId,
    already_resumed: ObjectId,
    domain_state: ObjectId,
}

/// A compilation unit, which ends where it sets its global.
struct Unit {
    name: Arc<str>,
    end: usize,
}

struct Lifter<'input> {
    executable: &'input Executable,
    options: &'input Options,
    backtraces: Backtraces,
    sees_constants: bool,
    /// The primitives, by each of their names and their arity.
    primitive_names: FxHashMap<(&'static str, usize), PrimitiveId>,
    program: Program,
    cells: Cells,
    units: Vec<Unit>,
    /// What each global slot holds, once it has been asked for.
    globals: FxHashMap<u32, data::Global>,
    literals: FxHashMap<u32, ObjectId>,
    atoms: FxHashMap<u8, Operand>,
    command_line: Option<ObjectId>,
    /// The slots that code sets.
    assigned: FxHashSet<u32>,
    /// The positions that control can jump to.
    labels: FxHashSet<u32>,
    /// Each function that has been lifted, by the position of its code.
    lifted: FxHashMap<u32, body::Lifted>,
    places: FxHashMap<usize, Place>,
    texts: FxHashSet<Arc<str>>,
    nesting: usize,
    /// How many more instructions may be lifted. Only forged code can use them up.
    budget: usize,
    /// Ends the program for an exception.
    uncaught: FunctionId,
}

/// What a program can see of its own run.
#[derive(Clone, Copy, PartialEq)]
pub struct Sees {
    /// Whether it can tell when a block dies. Each value then lives for as long as it does on the
    /// stock machine's stack.
    pub lifetimes: bool,
    pub backtraces: Backtraces,
    /// Whether the constants of bound headers have their values. If not, each is a call of a primitive.
    pub constants: bool,
}

/// Lifts a whole executable.
pub fn program(executable: &Executable, options: &Options, sees: Sees) -> Result<Program, Error> {
    let mut lifter = Lifter::new(executable, options, sees);
    lifter.program.known = lifter.known_objects()?;
    // What `perform` raises unless `Effect` is linked, and registers its own constructor.
    let name = lifter
        .program
        .constant(Content::String(b"Effect.Unhandled".into()));
    let unhandled = lifter
        .program
        .constant(Content::Fields(tag::OBJECT, vec![name, UNIT]));
    lifter.cells = Cells {
        at_exit: lifter.program.cell(UNIT),
        after_main: lifter.program.cell(UNIT),
        uncaught_handler: lifter.program.cell(UNIT),
        unhandled: lifter.program.cell(unhandled),
        already_resumed: lifter.program.cell(Operand::Undefined),
        domain_state: lifter.program.cell(UNIT),
    };
    lifter.program.known.epilogues = [lifter.cells.after_main, lifter.cells.at_exit];
    let uncaught = lifter.uncaught_function();
    lifter.uncaught = lifter.program.functions.push(uncaught);
    lifter.program.toplevel = lifter.function(0, body::Surroundings::TOPLEVEL)?.id;
    let entry = lifter.entry_function();
    lifter.program.entry = lifter.program.functions.push(entry);
    Ok(lifter.program)
}

impl<'input> Lifter<'input> {
    fn new(executable: &'input Executable, options: &'input Options, sees: Sees) -> Self {
        let primitives: PrimaryMap<_, _> = options.primitives().collect();
        let (mut primitive_names, mut by_role) = (FxHashMap::default(), FxHashMap::default());
        for (id, primitive) in &primitives {
            by_role.extend(primitive.roles.iter().map(|&role| (role, id)));
            // Such a row comes after the one that it takes the place of.
            if sees.backtraces == Backtraces::Readable
                || !primitive.roles.contains(&Role::ReadBacktraces)
            {
                let names = primitive.names.iter();
                primitive_names.extend(names.map(|&name| ((name, primitive.arguments.len()), id)));
            }
        }
        let program = Program {
            version: executable.version,
            functions: PrimaryMap::new(),
            objects: PrimaryMap::new(),
            primitives,
            by_role,
            locations: PrimaryMap::from_iter([Location::default()]),
            refusals: Vec::new(),
            entry: FunctionId::default(),
            toplevel: FunctionId::default(),
            known: KnownObjects::default(),
            last_locals: Vec::new(),
            roots: Vec::new(),
            next_identity: 0,
            observes_lifetimes: sees.lifetimes,
            reshapes_blocks: false,
            partials: FxHashMap::default(),
        };
        let mut units = Vec::new();
        let mut assigned = FxHashSet::default();
        let mut labels = FxHashSet::default();
        for (end, (_, instr)) in executable.code.iter().enumerate() {
            match instr {
                Bytecode::SetGlobal(slot) => {
                    assigned.insert(*slot);
                    let name = executable.global_names[*slot as usize]
                        .as_deref()
                        .unwrap_or("?");
                    units.push(Unit {
                        name: name.into(),
                        end,
                    });
                }
                Bytecode::PushRetAddr(_)
                | Bytecode::Closure { .. }
                | Bytecode::ClosureRec { .. } => {}
                _ => labels.extend(instr.targets()),
            }
        }
        Self {
            executable,
            options,
            backtraces: sees.backtraces,
            sees_constants: sees.constants,
            primitive_names,
            program,
            cells: Cells::default(),
            units,
            globals: FxHashMap::default(),
            literals: FxHashMap::default(),
            atoms: FxHashMap::default(),
            command_line: None,
            assigned,
            labels,
            lifted: FxHashMap::default(),
            places: FxHashMap::default(),
            texts: FxHashSet::default(),
            nesting: 0,
            budget: 4 * executable.code.len(),
            uncaught: FunctionId::default(),
        }
    }

    /// The index of the first instruction at a word position.
    fn index_of(&self, position: u32) -> usize {
        self.executable
            .code
            .partition_point(|&(at, _)| at < position)
    }

    /// The name of the unit that the instruction of this index belongs to.
    fn unit_at(&self, index: usize) -> Arc<str> {
        let unit = self
            .units
            .get(self.units.partition_point(|unit| unit.end < index));
        unit.map_or_else(|| "Std_exit".into(), |unit| unit.name.clone())
    }

    /// Whether the instruction of this index ends the application, which only `Std_exit` follows.
    fn ends_application(&self, index: usize) -> bool {
        let application = self.units.iter().rev().nth(1);
        application.is_some_and(|unit| unit.end == index)
    }

    /// Whether the application does nothing from this index on but gather its module's values.
    fn winds_up_application(&self, index: usize) -> bool {
        let winds_up = |(_, instr): &&(u32, Bytecode)| {
            use Bytecode::*;
            matches!(instr, Pop(_) | Push | Acc(_) | Atom(_) | MakeBlock { .. })
        };
        let rest = self.executable.code[index..].iter();
        self.ends_application(index + rest.take_while(winds_up).count())
    }

    /// Whether this is OCaml 4.12's code for recursive modules. It makes blank closures, and later
    /// overwrites them in the stock layout. Here they are forwarding closures, as for `let rec`.
    fn patches_closures(&self, index: usize) -> bool {
        let read::Version { major, minor } = self.executable.version;
        (major, minor) == (4, 12) && &*self.unit_at(index) == "CamlinternalMod"
    }

    /// What stands in for that code's function which overwrites one closure with another.
    fn closure_patcher(&self, name: Arc<str>) -> Function {
        let (mut builder, params) = Builder::closure(name, 2);
        let update = Op::Primitive(self.program.builtin(Role::FillPlaceholder));
        let (old, new) = (params[0], params[1]);
        let codes = [old, new].map(|closure| builder.push(Operation::field, &[closure, UNIT]));
        let both_forward = builder.push(Operation::eq, &codes);
        let (target_label, target) = builder.block_with(1);
        let direct = builder.block();
        // Overwriting takes what the other closure does now, and not what it may do later.
        builder.end_and_continue(Exit::Branch, &[both_forward], &[direct]);
        let present = builder.push(Operation::field, &[new, Operand::Int(1)]);
        builder.end(Exit::Jump, &[present], &[target_label]);
        builder.current = direct;
        builder.end(Exit::Jump, &[new], &[target_label]);
        builder.current = target_label;
        builder.push(update, &[old, target[0]]);
        builder.returning(UNIT)
    }
}

fn damaged(what: &str) -> Error {
    Error::Malformed(what.to_owned())
}
