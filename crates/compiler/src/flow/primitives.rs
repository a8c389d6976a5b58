//! The rules for primitives: those that their rows imply, and closer ones for the few that move
//! values between blocks.

use super::*;
use ocaml_riot_image::block::tag;
use ocaml_riot_vm::{Effect, Returns, Use};

impl Analysis<'_> {
    pub(super) fn add_primitive(
        &mut self,
        id: PrimitiveId,
        instr: &Instr,
        args: &[Node],
        to: Node,
    ) {
        self.uses(instr, args, to);
        let primitive = &self.program.primitives[id];
        if primitive
            .roles
            .iter()
            .any(|&role| self.add_modelled(role, instr, args, to))
        {
            return;
        }
        for (&arg, usage) in args.iter().zip(primitive.arguments) {
            match usage {
                Use::Write => self.watch(arg, Rule::Touch),
                Use::Inspect => self.include(arg, self.common.inspect),
                Use::Update => self.include(arg, self.common.update),
                Use::Serialise => self.include(arg, self.common.serialise),
                Use::Escape => self.include(arg, self.common.escape),
                Use::Overwrite => {
                    self.include(arg, self.common.escape);
                    self.watch(arg, Rule::Overwrite);
                }
                _ => {}
            }
        }
        if primitive.effect == Effect::World && primitive.arguments.contains(&Use::Escape) {
            self.add_unknown(self.common.exceptions);
        }
        match primitive.returns {
            Returns::Unit => self.add_ints(to, Ints::one(0)),
            Returns::Bool => self.add_ints(to, Ints::booleans(true, true)),
            Returns::String => self.add_plain(to, Shape::Tag(tag::STRING)),
            Returns::Any => self.add_unknown(to),
            Returns::Never => {}
            _ => self.add_ints(to, Ints::Any),
        }
    }

    /// The elements of arrays, as a new node.
    fn elements(&mut self, arrays: Node) -> Node {
        let elements = self.node();
        self.watch(arrays, Rule::LoadElement { to: elements });
        elements
    }

    /// Tells whether the primitive is one with rules of its own.
    fn add_modelled(&mut self, role: Role, instr: &Instr, args: &[Node], to: Node) -> bool {
        match (role, args) {
            (Role::MakeArray, &[_, element]) => self.fill_array(to, element),
            (Role::SubArray, &[array, _, _]) => self.copy_arrays(to, &[array]),
            (Role::AppendArrays, &[_, _]) => self.copy_arrays(to, args),
            (Role::ConcatArrays, &[arrays]) => {
                let arrays = self.list_items(arrays);
                self.copy_arrays(to, &[arrays]);
            }
            (Role::FlattenArray, &[array]) => {
                // It looks at the elements, and gives its argument back unless they are floats.
                let elements = self.elements(array);
                self.needed.push(elements);
                self.watch(elements, Rule::Flatten { to });
                self.include(array, to);
            }
            (Role::BlitArray, &[source, _, target, _, _]) => {
                let from = self.elements(source);
                self.watch(target, Rule::Store { index: None, from });
                self.add_ints(to, Ints::one(0));
            }
            (Role::FillArray, &[array, _, _, from]) => {
                self.watch(array, Rule::Store { index: None, from });
                self.add_ints(to, Ints::one(0));
            }
            (Role::MakeFloats, _) => {
                self.add_static(to, self.program.known.empty_array);
                self.add_plain(to, Shape::Tag(tag::FLOAT_ARRAY));
            }
            (Role::MakeSingles, _) => self.add_plain(to, Shape::Tag(tag::CUSTOM)),
            (Role::Duplicate, &[block]) => {
                self.watch(block, Rule::Duplicate { to });
                self.watch(
                    block,
                    Rule::Narrow {
                        test: std::rc::Rc::new(branches::Test::IsInt(true)),
                        to,
                    },
                );
            }
            (Role::MakeBlock, _) => {
                let Operand::Int(tag @ (0..244 | 248)) = instr.args[0] else {
                    return false;
                };
                self.add_static(to, self.program.known.empty_array);
                let site = self.summary(Shape::Tag(tag as u8));
                self.add_site(to, site);
                self.add_ints(self.flow.sites[site].fields[0].0, Ints::one(0));
            }
            (Role::SetIdentity, &[object]) => {
                self.watch(
                    object,
                    Rule::Store {
                        index: Some(1),
                        from: self.common.any_int,
                    },
                );
                self.include(object, to);
            }
            (Role::Forward, &[lazy, from]) => {
                let index = Some(0);
                self.watch(lazy, Rule::Store { index, from });
                self.add_ints(to, Ints::one(0));
            }
            (Role::CompareAndSwap, &[block, _, seen, from]) => {
                let present = self.elements(block);
                self.needed.push(present);
                self.compared.push([present, seen]);
                self.watch(block, Rule::Store { index: None, from });
                self.add_ints(to, Ints::booleans(true, true));
            }
            (Role::TakeStack, &[_]) => self.take_stack(to, &[]),
            (Role::TakeStackWithHandlers, [_, handlers @ ..]) => self.take_stack(to, handlers),
            (Role::RetagLazy, &[lazy]) => {
                self.watch(lazy, Rule::Retag);
                self.add_ints(to, Ints::Any);
            }
            (Role::CopyEscaped, _) => {
                self.add_unknown(self.common.copies);
                return false;
            }
            (Role::FillPlaceholder, &[dummy, _]) => {
                // This reaches a forwarding closure, which escaping would leave unchanged.
                let from = self.common.unknown;
                self.watch(dummy, Rule::Complete { index: 1, from });
                return false;
            }
            _ => return false,
        }
        true
    }

    /// The items of lists, which are all read.
    fn list_items(&mut self, lists: Node) -> Node {
        let (cells, items) = (self.copy_of(lists), self.node());
        self.watch(
            cells,
            Rule::Load {
                index: Some(1),
                to: cells,
            },
        );
        self.watch(
            cells,
            Rule::Load {
                index: Some(0),
                to: items,
            },
        );
        self.needed.extend([cells, items]);
        items
    }
}
