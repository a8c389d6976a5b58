//! Recursive values: a `let rec` of blocks, which are allocated empty and filled in afterwards.
//!
//! The names of a group appear only as fields and as results of its functions and lazy values, so
//! no code can call itself through them. Cycles are closed only through types that are not data,
//! which nothing traverses to the end.

use super::reduce::optional;
use super::{Generator, Type, joined};

/// A name of the group, and its type.
type Member = (String, Type);

impl Generator {
    /// `let rec x = ... and y = ...`, which stay in scope.
    pub(super) fn recursive_values(&mut self, depth: u32) -> String {
        let mut group: Vec<Member> = Vec::new();
        for _ in 0..self.rng.u8(1..=3) {
            let ty = self.member_type(&group);
            group.push((self.fresh("x"), ty));
        }
        let (mut definitions, steps) = self.measured(|this| {
            let define = |(rank, (name, ty)): (usize, &Member)| {
                let mut links = group[..rank].to_vec();
                links.extend(
                    group[rank..]
                        .iter()
                        .filter(|(_, ty)| this.may_be_cyclic(ty))
                        .cloned(),
                );
                format!(
                    "{name} : {} = {}",
                    ty.name(),
                    this.definition(ty, &links, depth)
                )
            };
            group.iter().enumerate().map(define).collect::<Vec<_>>()
        });
        self.rng.shuffle(&mut definitions);
        for (name, ty) in group {
            self.offer(name, ty, steps);
        }
        format!("let rec {}", definitions.join(" and "))
    }

    fn may_be_cyclic(&self, ty: &Type) -> bool {
        !self.is_data(ty) && !matches!(ty, Type::List(_))
    }

    /// A type with a constructor, and likely one that can hold an earlier member.
    fn member_type(&mut self, group: &[Member]) -> Type {
        if !self.cyclic.is_empty() && self.chance(50) {
            return Type::Variant(self.pick(&self.cyclic.clone()));
        }
        match self.any_type() {
            ty @ (Type::Record(_) | Type::Variant(_) | Type::Tuple(_)) => ty,
            _ if !group.is_empty() && self.chance(70) => {
                let (_, earlier) = self.pick(group);
                self.around(earlier)
            }
            ty => self.around(ty),
        }
    }

    /// A block that may refer to `links`, after some code that runs while the group is half made.
    fn definition(&mut self, ty: &Type, links: &[Member], depth: u32) -> String {
        self.scoped(|this| {
            let prefix = match this.rng.u8(..4) {
                0 => this.protected(&Type::Unit, |this| this.statement(1)) + "; ",
                1 => {
                    let bound = this.any_type();
                    let value = this.protected(&bound, |this| this.expression(&bound, 1));
                    format!("let {} = {value} in ", this.bind(&bound))
                }
                _ => String::new(),
            };
            format!("({}{})", optional(&prefix), this.block(ty, links, depth))
        })
    }

    /// A constructor of `ty`, or any expression if it has none.
    fn block(&mut self, ty: &Type, links: &[Member], depth: u32) -> String {
        let field = |this: &mut Self, ty: &Type| this.field(ty, links, depth);
        let later = |this: &mut Self, ty: &Type| {
            this.deferred(|this| format!("({}; {})", this.statement(0), field(this, ty)))
        };
        match ty {
            Type::Tuple(parts) => format!("({})", joined(parts, ", ", |part| field(self, part))),
            Type::List(item) => format!("({} :: {})", field(self, item), field(self, ty)),
            Type::Option(item) => format!("(Some {})", field(self, item)),
            Type::Array(item) => format!("[| {}; {} |]", field(self, item), field(self, item)),
            Type::Ref(item) => format!("(ref {})", field(self, item)),
            Type::Lazy(item) => format!("(lazy {})", later(self, item)),
            Type::Function(parameter, result) => self.scoped(|this| {
                format!(
                    "(fun {} -> {})",
                    this.parameter(parameter),
                    later(this, result)
                )
            }),
            Type::Record(index) => {
                let fields = joined(&self.records[*index].clone(), "; ", |part| {
                    format!("{} = {}", part.name, field(self, &part.ty))
                });
                format!("{{ {fields} }}")
            }
            Type::Variant(index) => {
                let constructor = self.pick(&self.variants[*index].clone());
                format!(
                    "({} : v{index})",
                    constructor.apply(|argument| field(self, argument))
                )
            }
            _ => self.plain_field(ty),
        }
    }

    fn field(&mut self, ty: &Type, links: &[Member], depth: u32) -> String {
        let fitting: Vec<_> = links.iter().filter(|(_, link)| link == ty).collect();
        if !fitting.is_empty() && self.chance(85) {
            self.pick(&fitting).0.clone()
        } else if depth > 0 && self.chance(75) {
            self.block(ty, links, depth - 1)
        } else {
            self.plain_field(ty)
        }
    }

    fn plain_field(&mut self, ty: &Type) -> String {
        self.protected(ty, |this| this.expression(ty, 1))
    }
}
