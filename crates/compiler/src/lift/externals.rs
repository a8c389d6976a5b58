//! `C_CALL`s. Those that the optimiser should see through become operations, and the others
//! calls of the VM's primitives, with their numbers unboxed. The names here are those of the first
//! kind, which have no row.

use super::body::Body;
use crate::Error;
use crate::ir::{Operation::*, *};
use ocaml_riot_image::block::{MAX_WORDS, tag};
use ocaml_riot_vm::{Effect, Primitive, Returns, Use, service};
use rustc_hash::FxHashMap;

/// The most arguments that a foreign function may have.
const MAX_FOREIGN_ARITY: usize = 16;

impl Body<'_, '_> {
    pub(super) fn external(&mut self, name: &str, args: &[Operand]) -> Result<Operand, Error> {
        if name.starts_with(crate::shim::PREFIX) {
            return Ok(self.shim(name, args));
        }
        if let Some(short) = name.strip_prefix("caml_") {
            let lowered = [
                Self::float,
                Self::single,
                Self::boxed_int,
                Self::array,
                Self::string,
                Self::atomic,
                Self::runtime,
            ];
            if let Some(result) = lowered.iter().find_map(|lower| lower(self, short, args)) {
                return Ok(result);
            }
        }
        if let Some(result) = self.library(name, args) {
            return Ok(result);
        }
        let names: &FxHashMap<(&str, usize), _> = &self.lifter.primitive_names;
        let primitive = names.get(&(name, args.len())).copied();
        // The application's own function of `Unix` takes the place of ours.
        let primitive = primitive.filter(|&id| {
            let options = self.lifter.options;
            let is_defined = options.foreign && options.stubs.iter().any(|stub| stub == name);
            !(is_defined && self.desktop_library(name).is_some())
                || self.lifter.program.primitives[id].is_foreign()
        });
        Ok(match primitive.or_else(|| self.foreign(name, args.len())) {
            Some(id) => self.call_primitive(id, args),
            None => {
                let (library, name) = (self.desktop_library(name), name.to_owned());
                let arity = args.len();
                let refusal = self.refusal(match library {
                    Some(library) => Refusal::Desktop { name, library },
                    None => Refusal::Primitive { name, arity },
                });
                self.builder.push(Op::Refuse(refusal), args)
            }
        })
    }

    fn call_primitive(&mut self, id: PrimitiveId, args: &[Operand]) -> Operand {
        let program = &mut self.lifter.program;
        match program.primitives[id].roles {
            [Role::EndAsUncaught] => {
                return self.builder.push(Op::Call(self.lifter.uncaught), args);
            }
            [Role::AfterApplication] => {
                let cell = Operand::Object(self.lifter.cells.after_main);
                return self.store(set_field, &[cell, UNIT, args[0]]);
            }
            [Role::Reshape] => program.reshapes_blocks = true,
            [Role::CountLive, ..] => {
                let collect = program.builtin(Role::CollectFully);
                self.builder.primitive(program, collect, args);
            }
            _ => {}
        }
        if self.lifter.program.primitives[id].roles == [Role::MakeBlock]
            && self.lifter.patches_closures(self.index)
        {
            return self.forwarding_closure();
        }
        self.builder.primitive(&self.lifter.program, id, args)
    }

    /// Declares an external that the application provides.
    fn foreign(&mut self, name: &str, arity: usize) -> Option<PrimitiveId> {
        let options = self.lifter.options;
        // What the distribution's own libraries lack is refused now, while its cause can be told.
        let is_stock =
            self.desktop_library(name).is_some() || is_stdlib(&self.lifter.unit_at(self.index));
        let may_be_defined = !is_stock || options.stubs.iter().any(|stub| stub == name);
        (options.foreign && may_be_defined && arity <= MAX_FOREIGN_ARITY).then_some(())?;
        // Rows are static, since all others come from tables. A program has few of these.
        let name: &'static str = name.to_owned().leak();
        let arguments = &[Use::Escape; MAX_FOREIGN_ARITY][..arity];
        let row = Primitive {
            names: vec![name].leak(),
            path: "",
            arguments,
            returns: Returns::Any,
            effect: Effect::World,
            roles: &[],
            needs: Some(&service::FOREIGN),
        };
        let id = self.lifter.program.primitives.push(row);
        self.lifter.primitive_names.insert((name, arity), id);
        Some(id)
    }

    /// Applies an operation to boxed operands of one kind, and boxes a result that is no value.
    fn unboxed(
        &mut self,
        operation: Operation,
        from: Boxed,
        to: Boxed,
        args: &[Operand],
    ) -> Option<Operand> {
        (args.len() == operation.operands().len()).then_some(())?;
        let unbox = |(&arg, &repr): (&Operand, &Repr)| {
            if repr == Repr::Value {
                arg
            } else {
                self.builder.push(from.unbox(), &[arg])
            }
        };
        let args: Vec<_> = args.iter().zip(operation.operands()).map(unbox).collect();
        let result = self.builder.push(operation, &args);
        Some(if operation.result() == Repr::Value {
            result
        } else {
            self.builder.boxed(to, result)
        })
    }

    fn float(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        let operation = match (name, args) {
            ("gt_float", &[a, b]) => return self.float("lt_float", &[b, a]),
            ("ge_float", &[a, b]) => return self.float("le_float", &[b, a]),
            ("neq_float", _) => {
                let equal = self.float("eq_float", args)?;
                return Some(self.builder.push(not, &[equal]));
            }
            ("add_float", _) => float_add,
            ("sub_float", _) => float_sub,
            ("mul_float", _) => float_mul,
            ("div_float", _) => float_div,
            ("neg_float", _) => float_neg,
            ("abs_float", _) => float_abs,
            ("eq_float", _) => float_eq,
            ("lt_float", _) => float_lt,
            ("le_float", _) => float_le,
            ("float_of_int", _) => float_of_int,
            ("int_of_float", _) => int_of_float,
            _ => return None,
        };
        self.unboxed(operation, Boxed::Float, Boxed::Float, args)
    }

    /// `Riot.Float32`.
    fn single(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        const SIGN: u32 = 1 << 31;
        let (single, int32) = (Some(Boxed::Single), Some(Boxed::Int32));
        let verb = name.strip_prefix("float32_")?;
        let operation = match (verb, args) {
            ("gt", &[a, b]) => return self.single("float32_lt", &[b, a]),
            ("ge", &[a, b]) => return self.single("float32_le", &[b, a]),
            ("ne", _) => {
                let equal = self.single("float32_eq", args)?;
                return Some(self.builder.push(not, &[equal]));
            }
            ("neg" | "abs", &[x]) => {
                let (operation, mask) = if verb == "neg" {
                    (xor32, SIGN)
                } else {
                    (and32, !SIGN)
                };
                let bits = self.builder.push(unbox32, &[x]);
                let bits = self.builder.push(operation, &[bits, Operand::Raw(mask)]);
                return Some(self.builder.boxed(Boxed::Single, bits));
            }
            ("of_bits", _) => return self.convert(int32, &[], single, args),
            ("length", [_]) => {
                let words = self.builder.push(size, args);
                return Some(self.builder.push(add, &[words, Operand::Int(-1)]));
            }
            ("get" | "set" | "unsafe_get" | "unsafe_set", _) => {
                let bound = (!verb.starts_with("unsafe")).then_some((single_bound, None));
                let access = if verb.ends_with("get") {
                    single_field
                } else {
                    set_single_field
                };
                return self.access(bound, access, Boxed::Single, args);
            }
            ("add", _) => single_add,
            ("sub", _) => single_sub,
            ("mul", _) => single_mul,
            ("div", _) => single_div,
            ("eq", _) => single_eq,
            ("lt", _) => single_lt,
            ("le", _) => single_le,
            ("of_int", _) => single_of_int,
            _ => return None,
        };
        self.unboxed(operation, Boxed::Single, Boxed::Single, args)
    }

    /// Converts a box through the given operations. `None` stands for an int.
    fn convert(
        &mut self,
        from: Option<Boxed>,
        through: &[Operation],
        to: Option<Boxed>,
        args: &[Operand],
    ) -> Option<Operand> {
        let &[mut number] = args else { return None };
        for operation in from.map(Boxed::unbox).iter().chain(through) {
            number = self.builder.push(*operation, &[number]);
        }
        Some(to.map_or(number, |to| self.builder.boxed(to, number)))
    }

    fn boxed_int(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        let kind_named = |name: &str| match name {
            "int32" => Some(Boxed::Int32),
            "nativeint" => Some(Boxed::Nativeint),
            "int64" => Some(Boxed::Int64),
            _ => None,
        };
        let (kind, verb) = name.split_once('_')?;
        let kind = kind_named(kind)?;
        let wide = usize::from(kind == Boxed::Int64);
        let operations = match verb {
            "neg" => {
                let zero = self
                    .builder
                    .boxed(kind, Operand::from_bits(kind.unbox().result(), 0));
                return self.unboxed([sub32, sub64][wide], kind, kind, &[&[zero], args].concat());
            }
            "of_int" => return self.convert(None, &[untag, widen][..1 + wide], Some(kind), args),
            "to_int" => return self.convert(Some(kind), &[narrow, retag][1 - wide..], None, args),
            "bits_of_float" if wide == 1 => {
                return self.convert(Some(Boxed::Float), &[], Some(kind), args);
            }
            "float_of_bits" if wide == 1 => {
                return self.convert(Some(kind), &[], Some(Boxed::Float), args);
            }
            "add" => [add32, add64],
            "sub" => [sub32, sub64],
            "mul" => [mul32, mul64],
            "and" => [and32, and64],
            "or" => [or32, or64],
            "xor" => [xor32, xor64],
            "shift_left" => [lsl32, lsl64],
            "shift_right" => [asr32, asr64],
            "shift_right_unsigned" => [lsr32, lsr64],
            _ => {
                let (direction, other) = verb.split_once('_')?;
                let other = kind_named(other).filter(|&other| other != Boxed::Int64);
                return match direction {
                    "of" => self.convert(Some(other?), &[widen][..wide], Some(kind), args),
                    "to" => self.convert(Some(kind), &[narrow][..wide], Some(other?), args),
                    _ => None,
                };
            }
        };
        self.unboxed(operations[wide], kind, kind, args)
    }

    fn array(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        let (family, verb) = name.split_once('_')?;
        let (checked, verb) = verb
            .strip_prefix("unsafe_")
            .map_or((true, verb), |verb| (false, verb));
        let (verb, suffix) = verb.split_once('_').unwrap_or((verb, ""));
        let (bound, get, set) = match (family, suffix) {
            ("array", "") => (any_bound, get_any, set_any),
            ("array", "addr") => (field_bound, field, set_field),
            ("array", "float") | ("floatarray", "") => (float_bound, float_field, set_float_field),
            _ => return None,
        };
        let access = match (verb, args.len()) {
            ("get", 2) => get,
            ("set", 3) => set,
            _ => return None,
        };
        self.access(checked.then_some((bound, None)), access, Boxed::Float, args)
    }

    fn string(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        let (access, extra, kind) = match name
            .strip_prefix("string_")
            .or(name.strip_prefix("bytes_"))?
        {
            "get" => (get8, 0, Boxed::Int32),
            "set" => (set8, 0, Boxed::Int32),
            "get16" => (get16, 1, Boxed::Int32),
            "set16" => (set16, 1, Boxed::Int32),
            "get32" => (get32, 3, Boxed::Int32),
            "set32" => (set32, 3, Boxed::Int32),
            "get64" => (get64, 7, Boxed::Int64),
            "set64" => (set64, 7, Boxed::Int64),
            "of_string" | "of_bytes" => return args.first().copied(),
            _ => return None,
        };
        let bound = if extra == 0 {
            (byte_bound, None)
        } else {
            (span_bound, Some(Operand::Int(extra)))
        };
        self.access(Some(bound), access, kind, args)
    }

    /// Reads or writes an element, after a check that may take one more operand.
    fn access(
        &mut self,
        bound: Option<(Operation, Option<Operand>)>,
        access: Operation,
        kind: Boxed,
        args: &[Operand],
    ) -> Option<Operand> {
        (args.len() == access.operands().len()).then_some(())?;
        let mut args = args.to_vec();
        if let Some(element) = args
            .get_mut(2)
            .filter(|_| access.operands()[2] != Repr::Value)
        {
            *element = self.builder.push(kind.unbox(), &[*element]);
        }
        if let Some((bound, extra)) = bound {
            args[1] = self
                .builder
                .push(bound, &[&args[..2], extra.as_slice()].concat());
        }
        let result = self.builder.push(access, &args);
        Some(match access.result() {
            Repr::Nothing => UNIT,
            Repr::Value => result,
            Repr::Raw | Repr::Pair => self.builder.boxed(kind, result),
        })
    }

    /// With one domain and no preemption, an atomic location is a plain field.
    fn atomic(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        let domain_state = Operand::Object(self.lifter.cells.domain_state);
        let (verb, args) = match name {
            "domain_dls_get" => ("load", vec![domain_state, UNIT]),
            "domain_dls_set" => ("store", [&[domain_state, UNIT], args].concat()),
            "domain_dls_compare_and_set" => ("cas", [&[domain_state, UNIT], args].concat()),
            "atomic_make_contended" => return Some(self.builder.push(Op::Block(0), args)),
            _ => {
                let verb = name.strip_prefix("atomic_")?;
                verb.strip_suffix("_field").map_or_else(
                    || (verb, [&[args[0], UNIT], &args[1..]].concat()),
                    |verb| (verb, args.to_vec()),
                )
            }
        };
        let &[block, index, ref rest @ ..] = args.as_slice() else {
            return None;
        };
        // Any other name is the application's, whose argument need not be a block.
        let operands = match verb {
            "load" => 0,
            "store" | "exchange" | "fetch_add" => 1,
            "cas" => 2,
            _ => return None,
        };
        (rest.len() == operands).then_some(())?;
        let old = self.builder.push(field, &[block, index]);
        let (new, result) = match (verb, rest) {
            ("load", []) => return Some(old),
            ("store", &[new]) => (new, UNIT),
            ("exchange", &[new]) => (new, old),
            ("fetch_add", &[step]) => (self.builder.push(add, &[old, step]), old),
            ("cas", &[expected, new]) => {
                let same = self.builder.push(eq, &[old, expected]);
                self.builder.when(same, |builder| {
                    _ = builder.push(set_field, &[block, index, new])
                });
                return Some(same);
            }
            _ => return None,
        };
        self.builder.push(set_field, &[block, index, new]);
        Some(result)
    }

    fn runtime(&mut self, name: &str, args: &[Operand]) -> Option<Operand> {
        Some(match (name, args) {
            ("ml_string_length" | "ml_bytes_length", [_]) => self.builder.push(string_length, args),
            ("int_compare", [_, _]) => self.builder.push(order, args),
            ("obj_tag", [_]) => self.builder.push(any_tag, args),
            ("get_public_method", [_, _]) => self.builder.push(method, args),
            ("alloc_stack", [_, _, _]) => self.builder.push(Op::Block(0), args),
            ("lazy_make_forward", [_]) => self.builder.push(Op::Block(tag::FORWARD), args),
            ("ml_gc_ramp_up", &[closure]) => {
                let result = self.builder.push(Op::Apply, &[UNIT, closure]);
                self.builder.push(Op::Block(0), &[result, UNIT])
            }
            ("alloc_dummy_function" | "alloc_dummy_infix", _) => self.forwarding_closure(),
            ("register_named_value", &[name, value]) => self.register(name, value),
            ("sys_argv", _) => self.lifter.command_line(),
            ("sys_const_word_size", _) => Operand::Int(32),
            ("sys_const_int_size", _) => Operand::Int(31),
            ("sys_const_max_wosize", _) => Operand::Int(MAX_WORDS as i32),
            // The backend is the second constructor, `Bytecode`.
            ("sys_const_backend_type" | "sys_const_ostype_unix", _) => Operand::Int(1),
            (
                "sys_const_big_endian"
                | "sys_const_ostype_win32"
                | "sys_const_ostype_cygwin"
                | "sys_const_naked_pointers_checked",
                _,
            ) => UNIT,
            // The VM holds no output back, so there is no channel to flush at exit.
            ("ml_out_channels_list" | "ensure_stack_capacity", _) => UNIT,
            _ => return None,
        })
    }

    /// A closure that passes its argument to one which `caml_update_dummy` will give it.
    fn forwarding_closure(&mut self) -> Operand {
        let (mut builder, params) = Builder::closure(self.builder.function.name.clone(), 1);
        let target = builder.push(Op::Field(1), &params[1..]);
        let result = builder.push(Op::Apply, &[params[0], target]);
        let code = Operand::Code(
            self.lifter
                .program
                .functions
                .push(builder.returning(result)),
        );
        self.builder
            .push(Op::Block(tag::CLOSURE), &[code, Operand::Undefined])
    }

    /// Keeps a named value if it is one that the runtime looks up.
    fn register(&mut self, name: Operand, value: Operand) -> Operand {
        let (cells, program) = (self.lifter.cells, &mut self.lifter.program);
        let set = |builder: &mut Builder, cell| {
            _ = builder.push(set_field, &[Operand::Object(cell), UNIT, value])
        };
        if let Operand::Object(literal) = name {
            match &program.objects[literal].content {
                Content::String(name) if name == b"Pervasives.do_at_exit" => {
                    set(&mut self.builder, cells.at_exit)
                }
                Content::String(name) if name == b"Printexc.handle_uncaught_exception" => {
                    set(&mut self.builder, cells.uncaught_handler)
                }
                _ => {}
            }
        } else if program.version.major >= 5 {
            // These two come through `Callback`.
            for (wanted, cell) in [
                ("Effect.Unhandled", cells.unhandled),
                ("Effect.Continuation_already_resumed", cells.already_resumed),
            ] {
                let wanted = program.constant(Content::String(wanted.into()));
                let same = self.builder.primitive(
                    program,
                    program.builtin(Role::CompareStrings(Relation::Equal)),
                    &[name, wanted],
                );
                self.builder.when(same, |builder| set(builder, cell));
            }
        }
        UNIT
    }
}
