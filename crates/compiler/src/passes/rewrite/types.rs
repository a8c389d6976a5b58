//! Picks the comparison, hash, array access and store that suit the values which reach them.
//!
//! Each method writes the cheaper code and gives its result, or gives `None` and writes nothing.

use super::Rewriter;
use crate::flow::{Kind, Node};
use crate::ir::{Operation::*, Relation::*, *};

impl Rewriter<'_> {
    pub(super) fn access(
        &mut self,
        operation: Operation,
        args: &[Operand],
        nodes: &[Node],
    ) -> Option<Operand> {
        let is_flat = || self.flow.is_flat(nodes[0], self.program);
        // Later passes may yet put a block elsewhere, so only an int is certain to need no barrier.
        let needs_barrier = || self.flow.kind(nodes[2]) != Some(Kind::Int);
        let better = match operation {
            field => {
                let index = args[1]
                    .index()
                    .filter(|&index| self.flow.is_stable(nodes[0], index))?;
                return Some(self.emit(Op::Field(index as u32), &args[..1]));
            }
            set_field if !needs_barrier() => store_field,
            array_length if !is_flat()? => size,
            any_bound => {
                if is_flat()? {
                    float_bound
                } else {
                    field_bound
                }
            }
            get_any if is_flat()? => {
                let float = self.emit(float_field, args);
                return Some(self.emit(box_float, &[float]));
            }
            get_any => field,
            set_any if is_flat()? => {
                let float = self.emit(unbox_float, &args[2..]);
                return Some(self.emit(set_float_field, &[args[0], args[1], float]));
            }
            set_any => {
                if needs_barrier() {
                    set_field
                } else {
                    store_field
                }
            }
            _ => return None,
        };
        Some(self.emit(better, args))
    }

    pub(super) fn specialise(
        &mut self,
        roles: &[Role],
        args: &[Operand],
        nodes: &[Node],
    ) -> Option<Operand> {
        let kind = |index: usize| self.flow.kind(nodes[index]);
        roles.iter().find_map(|&role| match (role, args) {
            (Role::Compare(relation), &[a, b]) => {
                self.compare(relation, [a, b], [nodes[0], nodes[1]])
            }
            (Role::Hash, &[Operand::Int(1..), Operand::Int(1..), seed, value]) => match kind(3)? {
                Kind::Int => self.primitive(Role::HashInt, &[seed, value]),
                Kind::String => self.primitive(Role::HashString, &[seed, value]),
                Kind::Boxed(_) => None,
            },
            (Role::FormatInt, &[Operand::Object(format), int]) => {
                let Object {
                    content: Content::String(format),
                    constant: true,
                    ..
                } = &self.program.objects[format]
                else {
                    return None;
                };
                matches!(format.as_slice(), b"%d" | b"%i").then_some(())?;
                self.primitive(Role::DecimalInt, &[int])
            }
            (Role::FlattenArray, &[array]) => {
                let literal = self
                    .instrs
                    .iter()
                    .rev()
                    .take(4)
                    .find(|instr| array == instr.result.into() && instr.op == Op::Block(0))?
                    .args
                    .clone();
                let first = *literal.first()?;
                let kind = match first {
                    Operand::Var(var) => self.flow.kind(self.nodes.var(var)),
                    Operand::Int(_) => Some(Kind::Int),
                    _ => None,
                };
                (kind? != Kind::Boxed(Boxed::Float)).then_some(array)
            }
            _ => None,
        })
    }

    fn compare(
        &mut self,
        relation: Relation,
        [a, b]: [Operand; 2],
        nodes: [Node; 2],
    ) -> Option<Operand> {
        let kinds = nodes.map(|node| self.flow.kind(node));
        // An int equals only itself, whatever the other side is.
        let is_plain_int =
            |side: usize| kinds[side] == Some(Kind::Int) && !self.flow.may_be_lazy(nodes[1 - side]);
        if matches!(relation, Equal | NotEqual) && (is_plain_int(0) || is_plain_int(1)) {
            return self.comparison(relation, Kind::Int, a, b);
        }
        if let Some(kind) = kinds[0].filter(|_| kinds[0] == kinds[1]) {
            return self.comparison(relation, kind, a, b);
        }
        let comparers = self.comparers.as_mut()?;
        let comparer = comparers.get(self.program, relation, self.flow.record_fields(nodes)?)?;
        Some(self.emit(Op::Call(comparer), &[a, b]))
    }

    fn comparison(
        &mut self,
        relation: Relation,
        kind: Kind,
        a: Operand,
        b: Operand,
    ) -> Option<Operand> {
        let (equal, less, unbox) = match kind {
            Kind::Int if relation == Order => return Some(self.emit(order, &[a, b])),
            Kind::Int => (eq, lt, None),
            Kind::String if matches!(relation, Order | Equal | NotEqual) => {
                return self.primitive(Role::CompareStrings(relation), &[a, b]);
            }
            Kind::String => {
                let sign = self.primitive(Role::CompareStrings(Order), &[a, b])?;
                return self.comparison(relation, Kind::Int, sign, UNIT);
            }
            Kind::Boxed(boxed) if relation == Order => {
                let role = match boxed {
                    Boxed::Float => Role::OrderFloats,
                    Boxed::Single => Role::OrderSingles,
                    Boxed::Int32 | Boxed::Nativeint => Role::Order32,
                    Boxed::Int64 => Role::Order64,
                };
                return self.primitive(role, &[a, b]);
            }
            Kind::Boxed(Boxed::Float) => (float_eq, float_lt, Some(unbox_float)),
            Kind::Boxed(Boxed::Single) => (single_eq, single_lt, Some(unbox32)),
            Kind::Boxed(Boxed::Int64) => (eq64, lt64, Some(unbox64)),
            Kind::Boxed(Boxed::Int32 | Boxed::Nativeint) => (eq32, lt32, Some(unbox32)),
        };
        let [a, b] = [a, b].map(|side| unbox.map_or(side, |unbox| self.emit(unbox, &[side])));
        let (operation, args, negated) = match relation {
            Equal | NotEqual => (equal, [a, b], relation == NotEqual),
            Less => (less, [a, b], false),
            Greater => (less, [b, a], false),
            // With nan, "at most" is not the opposite of "greater".
            LessOrEqual if less == float_lt => (float_le, [a, b], false),
            GreaterOrEqual if less == float_lt => (float_le, [b, a], false),
            LessOrEqual if less == single_lt => (single_le, [a, b], false),
            GreaterOrEqual if less == single_lt => (single_le, [b, a], false),
            LessOrEqual => (less, [b, a], true),
            _ => (less, [a, b], true),
        };
        let result = self.emit(operation, &args);
        Some(if negated {
            self.emit(not, &[result])
        } else {
            result
        })
    }

    fn primitive(&mut self, role: Role, args: &[Operand]) -> Option<Operand> {
        let id = self.program.builtin(role);
        Some(
            self.function
                .emit_primitive(&mut self.instrs, self.program, id, args, self.at),
        )
    }
}
