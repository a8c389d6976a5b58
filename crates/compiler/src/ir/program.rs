//! A whole program: its functions, its static data and the positions in its source.

use super::*;
use crate::read::Version;
use ocaml_riot_vm::interpreter::UNREACHABLE;
use ocaml_riot_vm::{Effect, Primitive, Returns};

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    /// The fields are constants, or undefined.
    Fields(u8, Vec<Operand>),
    String(Vec<u8>),
    Boxed(Boxed, u64),
    /// A float array, an abstract block, or a block of singles with its kind.
    Words(u8, Vec<u32>),
}

impl Content {
    pub fn floats(floats: impl IntoIterator<Item = u64>) -> Self {
        Self::Words(
            tag::FLOAT_ARRAY,
            floats
                .into_iter()
                .flat_map(|bits| [bits as u32, (bits >> 32) as u32])
                .collect(),
        )
    }

    /// A flat block of the singles with these bits.
    pub fn singles(singles: impl IntoIterator<Item = u32>) -> Self {
        let kind = ocaml_riot_vm::Value::int(ocaml_riot_image::block::kind::SINGLES);
        Self::Words(
            tag::CUSTOM,
            [kind.bits()].into_iter().chain(singles).collect(),
        )
    }

    pub fn tag(&self) -> u8 {
        match self {
            Self::Fields(tag, _) | Self::Words(tag, _) => *tag,
            Self::String(_) => tag::STRING,
            Self::Boxed(Boxed::Float, _) => tag::FLOAT,
            Self::Boxed(..) => tag::CUSTOM,
        }
    }

    pub fn fields(&self) -> &[Operand] {
        match self {
            Self::Fields(_, fields) => fields,
            _ => &[],
        }
    }
}

/// A block that exists before the program starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub content: Content,
    /// Whether it is known never to change, and so can lie in flash.
    pub constant: bool,
    pub life: Life,
}

/// How long a static object is there for, which decides who may refer to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// A literal of the bytecode. It is there for ever, and only unsafe code writes to it.
    Literal,
    /// It may be a root for ever: the program never drops it, or it never leads into the heap.
    Permanent,
    /// The program may drop it, and what it leads to must then be freed. Only the top level may
    /// name it, so that it can still be built in the heap.
    Droppable,
}

/// A position in the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Default)]
pub struct Location {
    pub function: Arc<str>,
    pub file: Arc<str>,
    pub line: u32,
    pub columns: (u32, u32),
    /// The call that this code was inlined for.
    pub inlined_at: Option<Place>,
}

/// Whether a unit belongs to the standard library.
pub fn is_stdlib(unit: &str) -> bool {
    ["Stdlib", "Std_exit"].contains(&unit)
        || unit.starts_with("Stdlib__")
        || unit.starts_with("Camlinternal")
}

impl Location {
    /// Its function, file and line, as far as they are known.
    pub fn name(&self) -> Option<String> {
        (!self.function.is_empty()).then(|| match self.line {
            0 => self.function.to_string(),
            line => format!("{} ({}:{line})", self.function, self.file),
        })
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub version: Version,
    pub functions: PrimaryMap<FunctionId, Function>,
    pub objects: PrimaryMap<ObjectId, Object>,
    /// The VM's, the externals and then the foreign ones.
    pub primitives: PrimaryMap<PrimitiveId, Primitive>,
    pub by_role: FxHashMap<Role, PrimitiveId>,
    pub locations: PrimaryMap<Place, Location>,
    /// What is wrong with each [`Op::Refuse`] and [`Op::Wide`], and where it is.
    pub refusals: Vec<(Refusal, Place)>,
    /// Runs the top level, and deals with what that raises.
    pub entry: FunctionId,
    /// The initialisation of every module, which runs once.
    pub toplevel: FunctionId,
    /// The objects that the VM itself refers to.
    pub known: KnownObjects,
    /// Until the first analysis, the variables of the top level that are in scope to the application's end.
    pub last_locals: Vec<Var>,
    /// After lowering, the objects that are stored to without the write barrier.
    pub roots: Vec<ObjectId>,
    pub next_identity: u32,
    /// Whether weak pointers or finalisers let the program see when a block dies.
    pub observes_lifetimes: bool,
    /// Whether it uses `Obj.set_tag` or `Obj.truncate`, so that no block's tag or size is certain.
    pub reshapes_blocks: bool,
    /// The functions behind partial applications, by target and number of arguments held.
    pub partials: FxHashMap<(FunctionId, usize), FunctionId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct KnownObjects {
    /// In the order of [`Predefined`](ocaml_riot_image::layout::Predefined).
    pub exceptions: [ObjectId; 8],
    pub out_of_bounds: ObjectId,
    pub empty_array: ObjectId,
    /// The cells of the closures that run after the application: the event loop and the exit handlers.
    pub epilogues: [ObjectId; 2],
    /// Where a function leaves all its results but the first. The collector does not look in it.
    pub results: Option<ObjectId>,
}

impl Program {
    /// The VM's primitive that has a role.
    pub fn builtin(&self, role: Role) -> PrimitiveId {
        self.by_role[&role]
    }

    /// Whether an instruction calls a primitive that has a role.
    pub fn has_role(&self, op: Op, role: Role) -> bool {
        matches!(op, Op::Primitive(id) if self.primitives[id].roles.contains(&role))
    }

    /// Whether a function names itself in a direct call.
    pub fn calls_itself(&self, id: FunctionId) -> bool {
        self.functions[id].callees().any(|callee| callee == id)
    }

    /// `at`, and then each call that it was inlined for, the innermost first.
    pub fn inlinings(&self, at: Place) -> impl Iterator<Item = Place> + Clone {
        std::iter::successors(Some(at), |&inner| self.locations[inner].inlined_at)
    }

    /// The function, file and line of `at`, and of each call that it was inlined for.
    pub fn describe(&self, at: Place) -> String {
        let places: Vec<_> = self
            .inlinings(at)
            .filter_map(|at| self.locations[at].name())
            .collect();
        match places.is_empty() {
            true => "code that the compiler added".into(),
            false => places.join(", inlined in "),
        }
    }

    pub fn constant(&mut self, content: Content) -> Operand {
        Operand::Object(self.objects.push(Object {
            content,
            constant: true,
            life: Life::Permanent,
        }))
    }

    /// A new static that may be written, until the analysis shows otherwise.
    pub fn object(&mut self, content: Content, life: Life) -> ObjectId {
        self.objects.push(Object {
            content,
            constant: false,
            life,
        })
    }

    pub fn is_droppable(&self, operand: Operand) -> bool {
        operand
            .object()
            .is_some_and(|id| self.objects[id].life == Life::Droppable)
    }

    /// A new static of one field.
    pub fn cell(&mut self, first: Operand) -> ObjectId {
        self.object(Content::Fields(0, vec![first]), Life::Permanent)
    }

    /// Empties the functions that nothing refers to.
    pub fn prune(&mut self) {
        let reach = Reach::of(self);
        for (_, function) in self
            .functions
            .iter_mut()
            .filter(|(id, _)| !reach.has_function(*id))
        {
            *function = Function::default();
        }
    }

    pub fn live_functions(&self) -> Vec<FunctionId> {
        self.functions
            .iter()
            .filter(|(_, function)| !function.is_dead())
            .map(|(id, _)| id)
            .collect()
    }

    /// Lets `change` have a function and the rest of the program at once.
    pub fn with_function<T>(
        &mut self,
        id: FunctionId,
        change: impl FnOnce(&mut Function, &mut Self) -> T,
    ) -> T {
        let function = &mut self.functions[id];
        let stand_in = Function {
            name: function.name.clone(),
            arity: function.arity,
            ..Function::default()
        };
        let mut function = std::mem::replace(function, stand_in);
        let result = change(&mut function, self);
        self.functions[id] = function;
        result
    }

    /// Lets code be emitted for a program whose refusals are known not to matter to any run.
    pub fn disarm_refusals(&mut self) {
        let exit = Op::Primitive(self.builtin(Role::Exit));
        let functions = self.functions.values_mut();
        let blocks = functions.flat_map(|function| function.blocks.values_mut());
        for instr in blocks.flat_map(|block| &mut block.instrs) {
            (instr.op, instr.args) = match instr.op {
                Op::Wide(_) => (Operation::add.into(), [UNIT, UNIT][..].into()),
                Op::Refuse(_) => (exit, [Operand::Int(UNREACHABLE)][..].into()),
                _ => continue,
            };
        }
    }

    /// Whether an instruction must run even if its result is not used.
    pub fn has_effect(&self, instr: &Instr) -> bool {
        match instr.op {
            Op::Basic(Operation::div | Operation::rem) => {
                !matches!(instr.args[1], Operand::Int(divisor) if divisor != 0)
            }
            Op::Basic(operation) => matches!(operation.class(), Class::Check | Class::Write),
            Op::Block(_) | Op::Field(_) | Op::Fetch(_) | Op::Wide(_) => false,
            Op::Primitive(id) => self.primitives[id].effect != Effect::Pure,
            _ => true,
        }
    }

    /// Whether an instruction may take any amount of the arena.
    pub fn may_fill_arena(&self, instr: &Instr) -> bool {
        match instr.op {
            Op::Primitive(id) => {
                matches!(self.primitives[id].returns, Returns::String | Returns::Any)
            }
            op => op.is_call(),
        }
    }

    /// The function of a closure that holds one of `target` and then its first `held` arguments.
    pub fn partial(&mut self, target: FunctionId, held: usize) -> FunctionId {
        if let Some(&known) = self
            .partials
            .get(&(target, held))
            .filter(|&&known| !self.functions[known].is_dead())
        {
            return known;
        }
        let Function { name, arity, .. } = &self.functions[target];
        let (mut builder, mut params) = Builder::closure(name.clone(), arity - held);
        let partial = params.pop().unwrap_or(UNIT);
        let mut args: Vec<_> = (0..held as u32)
            .map(|index| builder.push(Op::Field(2 + index), &[partial]))
            .collect();
        args.extend(params);
        args.push(builder.push(Op::Field(1), &[partial]));
        let result = builder.push(Op::Call(target), &args);
        let id = self.functions.push(builder.returning(result));
        self.partials.insert((target, held), id);
        id
    }

    /// Appends the application of `closure`, whose code is `target`, to `args`, and gives the last instruction.
    pub fn apply_known(
        &mut self,
        caller: &mut Function,
        instrs: &mut Vec<Instr>,
        target: FunctionId,
        apply: &Instr,
    ) -> Instr {
        let arity = self.functions[target].arity;
        let (args, closure) = apply.args.split_at(apply.args.len() - 1);
        let (op, args) = if args.len() < arity {
            let code = Operand::Code(self.partial(target, args.len()));
            (Op::Block(tag::CLOSURE), [&[code], closure, args].concat())
        } else if args.len() == arity {
            (Op::Call(target), apply.args.to_vec())
        } else {
            let result = caller.emit(
                instrs,
                Op::Call(target),
                &[&args[..arity], closure].concat(),
                apply.at,
            );
            (Op::Apply, [&args[arity..], &[result]].concat())
        };
        Instr {
            op,
            args: args.into(),
            ..*apply
        }
    }
}
