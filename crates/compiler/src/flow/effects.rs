//! Effects and their handlers.
//!
//! All fibers are taken as one: any handler may get any effect, result or exception, and any
//! `perform` may return any value that a continuation is given.

use super::*;
use ocaml_riot_image::block::tag;
use std::rc::Rc;

#[derive(Clone, Copy)]
pub(super) struct Fibers {
    /// The closures that handle a fiber's result, its exception and its effects, in that order.
    handlers: [Node; 3],
    /// What the function at the bottom of a fiber returns.
    results: Node,
    /// What is performed.
    effects: Node,
    /// What `perform` returns.
    answers: Node,
    /// What handlers return, which the code that resumed the fiber gets.
    outcomes: Node,
    /// The constructor of the exception for an effect that has no handler.
    unhandled: Node,
}

impl Analysis<'_> {
    fn fibers(&mut self) -> Fibers {
        if let Some(fibers) = self.fibers {
            return fibers;
        }
        let [results, answers, outcomes, continuations, unit] = [(); 5].map(|()| self.node());
        let exception = self.runtime_site(Shape::Tag(0), 2);
        let [unhandled, effects] = [0, 1].map(|index| self.flow.sites[exception].fields[index].0);
        self.add_site(self.common.exceptions, exception);
        let fibers = Fibers {
            handlers: [(); 3].map(|()| self.node()),
            results,
            effects: self.node(),
            answers,
            outcomes,
            unhandled,
        };
        self.fibers = Some(fibers);
        self.include(fibers.effects, effects);

        // Only the VM and its primitives look at the stack in a continuation, or change it.
        let continuation = self.runtime_site(Shape::Tag(tag::CONTINUATION), 2);
        self.add_site(continuations, continuation);
        self.add_site(self.common.escape, continuation);
        self.add_ints(unit, Ints::one(0));
        let arguments: [&[Node]; 3] = [
            &[results],
            &[self.common.exceptions],
            &[fibers.effects, continuations, unit],
        ];
        for (handler, args) in fibers.handlers.into_iter().zip(arguments) {
            self.apply(handler, args, outcomes);
        }
        fibers
    }

    fn apply(&mut self, closure: Node, args: &[Node], to: Node) {
        let args: Rc<_> = args.iter().map(|&arg| self.copy_of(arg)).collect();
        self.needed.push(closure);
        self.watch(closure, Rule::Apply { args, to });
    }

    /// The last of `args` is the cell of the exception that the instruction may raise.
    pub(super) fn add_effect(&mut self, opcode: Opcode, args: &[Node], to: Node) {
        let fibers = self.fibers();
        self.needed.extend(args);
        let raised = match (opcode, args) {
            (Opcode::Resume, &[stack, function, argument, _]) => {
                let outcome = self.node();
                self.apply(function, &[argument], outcome);
                self.watch(stack, Rule::Resume { outcome });
                self.include(fibers.outcomes, to);
                self.common.exceptions
            }
            _ => {
                self.include(args[0], fibers.effects);
                if opcode == Opcode::Perform {
                    self.include(fibers.answers, to);
                }
                fibers.unhandled
            }
        };
        let index = Some(0);
        self.watch(args[args.len() - 1], Rule::Load { index, to: raised });
    }

    /// A function is called on a stack, or on an unknown one. That is either the frames of a fiber
    /// which waits for an answer, or the handlers of a new fiber.
    pub(super) fn resume_stack(&mut self, stack: Option<SiteId>, outcome: Node) {
        let fibers = self.fibers();
        let is_waiting = stack.map(|id| self.flow.sites[id].shape == Shape::Tag(tag::SEGMENT));
        if is_waiting != Some(false) {
            self.include(outcome, fibers.answers);
        }
        if is_waiting != Some(true) {
            self.include(outcome, fibers.results);
            for (index, handler) in (0..).zip(fibers.handlers) {
                match stack {
                    Some(id) => self.load(id, Some(index), handler),
                    None => self.add_unknown(handler),
                }
            }
        }
    }

    /// Takes the stack out of a continuation, and perhaps gives it other `handlers`.
    pub(super) fn take_stack(&mut self, to: Node, handlers: &[Node]) {
        let fibers = self.fibers();
        for (&new, all) in handlers.iter().zip(fibers.handlers) {
            self.include(new, all);
        }
        self.add_plain(to, Shape::Tag(tag::SEGMENT));
        self.add_ints(to, Ints::one(0));
    }
}
