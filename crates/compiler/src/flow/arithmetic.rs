//! The ints that an operation can give, for those of its operands.

use super::*;
use ocaml_riot_vm::operations::fold;

impl Analysis<'_> {
    pub(super) fn compute(&mut self, operation: Operation, args: [Node; 2], to: Node) {
        let [a, b] = args.map(|arg| &self.flow.sets[arg]);
        if a.is_empty() || b.is_empty() {
            return;
        }
        let [left, right] = args.map(|arg| self.flow.only_value(arg));
        let ints = match operation {
            Operation::is_int => Ints::booleans(a.has_blocks(), a.all_ints() != Ints::NONE),
            Operation::eq => {
                let share_site = match (a.sites.as_slice(), b.sites.as_slice()) {
                    _ if a.unknown || b.unknown => a.has_blocks() && b.has_blocks(),
                    ([one], many) | (many, [one]) => many.binary_search(one).is_ok(),
                    _ => a.has_blocks() && b.has_blocks(),
                };
                Ints::booleans(
                    left.is_none() || left != right,
                    share_site || a.all_ints().intersection(b.all_ints()) != Ints::NONE,
                )
            }
            _ => {
                let is_test =
                    matches!(operation, Operation::lt | Operation::below | Operation::not);
                let results = |constant: i32, others: &Set, swap: bool| {
                    let members = others.ints.members().filter(|_| {
                        !others.has_blocks() && (is_test || others.ints.single().is_some())
                    })?;
                    members.into_iter().try_fold(Ints::NONE, |all, member| {
                        let operands = if swap {
                            [member, constant]
                        } else {
                            [constant, member]
                        };
                        let bits = fold(
                            operation,
                            operands.map(|int| ocaml_riot_vm::Value::int(int).bits().into()),
                        )?;
                        Some(all.union(Ints::one(bits as i32 >> 1)))
                    })
                };
                let exact = match (left, right) {
                    _ if operation == Operation::not => results(0, a, true),
                    (Some(Operand::Int(constant)), _) => results(constant, b, false),
                    (_, Some(Operand::Int(constant))) => results(constant, a, true),
                    _ => None,
                };
                exact.unwrap_or(if is_test {
                    Ints::booleans(true, true)
                } else {
                    Ints::Any
                })
            }
        };
        self.add_ints(to, ints);
    }
}
