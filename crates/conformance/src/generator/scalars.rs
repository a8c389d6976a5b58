//! Literals and operations of the scalar types, and the digest of any value as an `int`.

use super::{Constructor, Generator, Type, joined};

const INTS: [&str; 12] = [
    "0",
    "1",
    "2",
    "(-1)",
    "127",
    "128",
    "(-129)",
    "256",
    "32768",
    "65535",
    "1073741823",
    "(-1073741824)",
];
const FLOATS: [&str; 12] = [
    "0.", "(-0.)", "1.", "0.5", "(-2.25)", "3.", "0.1", "1e10", "1e-3", "4096.", "infinity", "nan",
];
const INT32S: [&str; 7] = [
    "0l",
    "1l",
    "(-1l)",
    "77l",
    "0x4000_0000l",
    "0x7fff_ffffl",
    "0x8000_0000l",
];
const INT64S: [&str; 8] = [
    "0L",
    "1L",
    "(-1L)",
    "91L",
    "0xffff_ffffL",
    "0x1234_5678_9abcL",
    "0x7fff_ffff_ffff_ffffL",
    "0x8000_0000_0000_0000L",
];
const NATIVEINTS: [&str; 5] = ["0n", "1n", "(-1n)", "0x4000_0000n", "0x7fff_ffffn"];
const COMPARISONS: [&str; 6] = ["=", "<>", "<", "<=", ">", ">="];

impl Generator {
    pub(super) fn literal(&mut self, ty: &Type) -> String {
        match ty {
            Type::Int if self.chance(65) => format!("({})", self.rng.i32(-3..20)),
            Type::Int => self.pick(&INTS).into(),
            Type::Bool => self.rng.bool().to_string(),
            Type::Float if self.chance(50) => {
                format!("({:?})", f64::from(self.rng.i32(-99..99)) / 8.0)
            }
            Type::Float => self.pick(&FLOATS).into(),
            Type::Int32 => self.pick(&INT32S).into(),
            Type::Int64 => self.pick(&INT64S).into(),
            Type::Nativeint => self.pick(&NATIVEINTS).into(),
            Type::String => format!(
                "{:?}",
                self.pick(&["", "a", "abc", "abcd", "12", "-7", "hello world"])
            ),
            _ => self.simplest(ty),
        }
    }

    /// An operation whose result has the scalar type `ty`.
    pub(super) fn operation(&mut self, ty: &Type, depth: u32) -> String {
        match ty {
            Type::Int => self.int(depth),
            Type::Bool => self.bool(depth),
            Type::Float => self.float(depth),
            Type::Int32 => self.boxed(ty, "Int32", "l", 31, depth),
            Type::Int64 => self.boxed(ty, "Int64", "L", 63, depth),
            Type::Nativeint => self.boxed(ty, "Nativeint", "n", 31, depth),
            _ => self.string(depth),
        }
    }

    fn infix(&mut self, ty: &Type, operators: &[&str], depth: u32) -> String {
        let operator = self.pick(operators);
        format!(
            "({} {operator} {})",
            self.expression(ty, depth),
            self.expression(ty, depth)
        )
    }

    fn call(&mut self, function: &str, arguments: &[Type], depth: u32) -> String {
        format!(
            "({function} {})",
            joined(arguments, " ", |ty| self.expression(ty, depth))
        )
    }

    /// A type whose values this program may compare.
    fn comparable(&mut self) -> Type {
        let ty = self.any_type();
        let scalar = Type::BOXED_NUMBERS.contains(&ty) || matches!(ty, Type::String | Type::Bool);
        if scalar || self.features.structural && self.is_data(&ty) {
            ty
        } else {
            Type::Int
        }
    }

    fn int(&mut self, depth: u32) -> String {
        let int = |this: &mut Self| this.expression(&Type::Int, depth);
        match self.rng.u8(..20) {
            0 | 1 => format!(
                "({} {} ({} lor 1))",
                int(self),
                self.pick(&["/", "mod"]),
                int(self)
            ),
            2 if self.handlers > 0 => self.infix(&Type::Int, &["/", "mod"], depth),
            3 => format!(
                "({} {} {})",
                int(self),
                self.pick(&["/", "mod", "*"]),
                self.pick(&["2", "8", "(-4)", "3", "(-1)"])
            ),
            4 => format!(
                "({} {} ({} land 15))",
                int(self),
                self.pick(&["lsl", "lsr", "asr"]),
                int(self)
            ),
            5 => format!(
                "({} {} {})",
                int(self),
                self.pick(&["lsl", "lsr", "asr"]),
                self.rng.u8(..31)
            ),
            6 => {
                let function = self.pick(&["abs", "succ", "pred", "lnot", "(~-)"]);
                self.call(function, &[Type::Int], depth)
            }
            7 => {
                let ty = self.comparable();
                self.call("compare", &[ty.clone(), ty], depth)
            }
            8 if self.features.structural => {
                let ty = self.comparable();
                self.call("hash 10 100 0", &[ty], depth)
            }
            9 if self.features.floats => self.call("cut", &[Type::Float], depth),
            10 if self.handlers > 0 => self.call("int_of_string", &[Type::String], depth),
            11..=13 => {
                let ty = self.any_type();
                let value = self.expression(&ty, depth);
                self.digest(&value, &ty, 2)
            }
            _ => self.infix(
                &Type::Int,
                &["+", "+", "-", "*", "land", "lor", "lxor"],
                depth,
            ),
        }
    }

    fn bool(&mut self, depth: u32) -> String {
        match self.rng.u8(..10) {
            0 | 1 => self.infix(&Type::Bool, &["&&", "||"], depth),
            2 => self.call("not", &[Type::Bool], depth),
            5 if self.features.identity => self.identity_test(depth),
            3 | 4 => format!(
                "({} land {} = 0)",
                self.expression(&Type::Int, depth),
                self.pick(&[1, 2, 3])
            ),
            _ => match self.any_type() {
                ty @ Type::Ref(_) => self.infix(&ty, &["==", "!="], depth),
                _ => {
                    let ty = self.comparable();
                    self.infix(&ty, &COMPARISONS, depth)
                }
            },
        }
    }

    fn float(&mut self, depth: u32) -> String {
        match self.rng.u8(..10) {
            0 | 1 => self.call("float", &[Type::Int], depth),
            2 => {
                let function = self.pick(&["(~-.)", "abs_float", "floor", "ceil", "sqrt"]);
                self.call(function, &[Type::Float], depth)
            }
            3 if self.features.boxed_integers => self.call("Int32.to_float", &[Type::Int32], depth),
            _ => self.infix(&Type::Float, &["+.", "+.", "-.", "*.", "/."], depth),
        }
    }

    fn boxed(&mut self, ty: &Type, module: &str, suffix: &str, top_bit: u8, depth: u32) -> String {
        let same = |this: &mut Self| this.expression(ty, depth);
        match self.rng.u8(..12) {
            0 | 1 => self.call(&format!("{module}.of_int"), &[Type::Int], depth),
            2 if *ty == Type::Int32 => self.call("Int64.to_int32", &[Type::Int64], depth),
            2 => self.call(&format!("{module}.of_int32"), &[Type::Int32], depth),
            3 | 4 => {
                let shift = self.pick(&["shift_left", "shift_right", "shift_right_logical"]);
                format!(
                    "({module}.{shift} {} ({} land {top_bit}))",
                    same(self),
                    self.expression(&Type::Int, depth)
                )
            }
            5 => {
                let (divide, low_bit) = (self.pick(&["div", "rem"]), u8::from(self.handlers == 0));
                format!(
                    "({module}.{divide} {} ({module}.logor {} {low_bit}{suffix}))",
                    same(self),
                    same(self)
                )
            }
            6 => format!(
                "({module}.{} {})",
                self.pick(&["neg", "lognot", "abs", "succ"]),
                same(self)
            ),
            _ => {
                let function = self.pick(&["add", "sub", "mul", "logand", "logor", "logxor"]);
                format!("({module}.{function} {} {})", same(self), same(self))
            }
        }
    }

    fn string(&mut self, depth: u32) -> String {
        match self.rng.u8(..6) {
            0..=2 if self.features.printf => {
                let (format, ty) = self.pick(&[
                    ("%d", Type::Int),
                    ("%05x", Type::Int),
                    ("<%-6s>", Type::String),
                    ("%S", Type::String),
                    ("%b", Type::Bool),
                    ("%Ld", Type::Int64),
                    ("%lu", Type::Int32),
                ]);
                format!(
                    "(short {})",
                    self.call(&format!("Printf.sprintf {format:?}"), &[ty], depth)
                )
            }
            0 | 1 => self.call("string_of_int", &[Type::Int], depth),
            2 => self.call("string_of_bool", &[Type::Bool], depth),
            _ => format!("(short {})", self.infix(&Type::String, &["^"], depth)),
        }
    }

    /// An `int` that depends on `value`. Some fields are left out, so that they can be dead.
    pub(super) fn digest(&mut self, value: &str, ty: &Type, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let name = self.fresh("d");
        match ty {
            Type::Unit => format!("({value}; 0)"),
            Type::Int => value.into(),
            Type::Bool => format!("(if {value} then 1 else 0)"),
            Type::Float => format!("(of_float {value})"),
            Type::Int32 => format!("(of_int64 (Int64.of_int32 {value}))"),
            Type::Int64 => format!("(of_int64 {value})"),
            Type::Nativeint => format!("(of_int64 (Int64.of_nativeint {value}))"),
            Type::String => format!("(hash 1 1 0 {value})"),
            Type::Bytes => format!(
                "(let {name} = {value} in byte {name} 0 + byte {name} 1 * 3 + byte {name} 3 * 9)"
            ),
            Type::Box(item) => self.digest(&format!("(Box.get ({value}))"), item, depth),
            _ if depth == 0 => format!("(let _ = {value} in 2)"),
            Type::Tuple(parts) => {
                let mut fields = Vec::new();
                let pattern = joined(parts, ", ", |part| self.named_part(part, &mut fields));
                format!(
                    "(let ({pattern}) = {value} in {})",
                    self.digests(&fields, inner)
                )
            }
            Type::Record(index) => {
                let fields = self.records[*index].iter();
                let fields: Vec<_> = fields
                    .map(|field| (format!("{name}.{}", field.name), field.ty.clone()))
                    .collect();
                format!("(let {name} = {value} in {})", self.digests(&fields, inner))
            }
            Type::Variant(index) => {
                let arms = self.digest_arms(&self.variants[*index].clone(), inner);
                format!("(match {value} with {arms})")
            }
            Type::Exception => {
                let arms = self.digest_arms(&self.exceptions.clone(), inner);
                format!("(match {value} with {arms} | _ -> 4)")
            }
            Type::Dynarray(item) => {
                self.risky |= !self.is_data(item);
                format!(
                    "(Dynarray.fold_left (fun a {name} -> a * 7 + {}) 1 {value})",
                    self.digest(&name, item, inner)
                )
            }
            Type::List(item) => format!(
                "(fold (fun a {name} -> a * 7 + {}) 1 {value})",
                self.digest(&name, item, inner)
            ),
            Type::Option(item) => {
                format!(
                    "(match {value} with None -> 3 | Some {name} -> {})",
                    self.digest(&name, item, inner)
                )
            }
            Type::Array(item) => {
                let element = self.digest(&format!("(get {name} i)"), item, inner);
                format!(
                    "(let {name} = {value} and a = ref 0 in for i = 0 to length {name} - 1 do a := !a * 5 + {element} done; !a)"
                )
            }
            Type::Ref(item) => self.digest(&format!("(! ({value}))"), item, depth),
            Type::Lazy(item) => {
                self.risky = true;
                self.digest(&format!("(Lazy.force {value})"), item, depth)
            }
            Type::Object(item) => {
                self.risky = true;
                format!(
                    "(let {name} = {value} in {name}#step 1 + {})",
                    self.digest(&format!("({name}#get)"), item, inner)
                )
            }
            Type::Function(parameter, result) => {
                self.risky = true;
                let argument = self.expression(parameter, 1);
                self.digest(&format!("({value} {argument})"), result, depth)
            }
        }
    }

    fn digest_arms(&mut self, constructors: &[Constructor], depth: u32) -> String {
        joined(constructors, " | ", |constructor| {
            let mut fields = Vec::new();
            let pattern = constructor.apply(|argument| self.named_part(argument, &mut fields));
            format!("{pattern} -> {}", self.digests(&fields, depth.min(1)))
        })
    }

    fn named_part(&mut self, ty: &Type, parts: &mut Vec<(String, Type)>) -> String {
        let name = self.fresh("d");
        parts.push((name.clone(), ty.clone()));
        name
    }

    fn digests(&mut self, parts: &[(String, Type)], depth: u32) -> String {
        let mut text = self.rng.u8(..50).to_string();
        for (value, ty) in parts {
            if self.chance(75) {
                text = format!("({text} * 3 + {})", self.digest(value, ty, depth));
            }
        }
        text
    }
}
