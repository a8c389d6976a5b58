//! Which of the [`Life::Droppable`] objects turn out to be harmless as roots.
//!
//! One is harmless if a permanent object holds it in a field that never changes, since the program
//! then never drops it. It is also harmless if it never leads into the heap.

use super::*;

impl Analysis<'_> {
    pub(super) fn mark_droppable(&mut self) {
        let (flow, objects) = (&mut self.flow, &self.program.objects);
        let mut is_held = SecondaryMap::<ObjectId, bool>::new();
        let is_permanent = |id: &ObjectId| objects[*id].life != Life::Droppable;
        let mut pending: Vec<_> = objects.keys().filter(is_permanent).collect();
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_held[id], true) {
                let is_written = |index: usize| flow.fields(id).is_some_and(|all| all[index].1);
                let fields = objects[id].content.fields().iter().enumerate();
                let stable = fields.filter(|&(index, _)| !is_written(index));
                pending.extend(stable.filter_map(|(_, field)| field.object()));
            }
        }

        let mut parents = SecondaryMap::<ObjectId, Vec<ObjectId>>::new();
        for id in objects.keys().filter(|&id| !is_held[id]) {
            for &(field, _) in flow.fields(id).unwrap_or_default() {
                let set = &flow.sets[field];
                let mut leads_to_heap = set.unknown;
                for site in set.sites.iter().map(|&site| &flow.sites[site]) {
                    match site.object {
                        Some(child) => parents[child].push(id),
                        None => leads_to_heap = true,
                    }
                }
                pending.extend(leads_to_heap.then_some(id));
            }
        }
        while let Some(id) = pending.pop() {
            if let Some(site) = flow.statics[id]
                && !std::mem::replace(&mut flow.sites[site].is_droppable, true)
            {
                pending.extend(&parents[id]);
            }
        }
    }
}

impl Flow {
    /// Whether any code but the Stdlib's may run after the application's module.
    pub fn runs_own_code_at_end(&self, program: &Program) -> bool {
        let cells = program
            .known
            .epilogues
            .iter()
            .filter_map(|&cell| self.fields(cell));
        let mut applied: Vec<_> = cells.map(|fields| fields[0].0).collect();
        let mut seen = FxHashSet::default();
        while let Some(node) = applied.pop() {
            if self.sets[node].unknown {
                return true;
            }
            for &site in &self.sets[node].sites {
                let closure = match self.sites[site].shape {
                    Shape::Partial(closure, _) => closure,
                    _ => site,
                };
                let Shape::Closure(id) = self.sites[closure].shape else {
                    continue;
                };
                let (function, nodes) = (&program.functions[id], self.functions.get(&id));
                if !is_stdlib(function.name.split('.').next().unwrap_or_default()) {
                    return true;
                }
                let Some(nodes) = nodes.filter(|_| seen.insert(id)) else {
                    continue;
                };
                for (label, block) in &function.blocks {
                    let instrs = block.instrs.iter().zip(&nodes.operands[label]);
                    let applies = instrs.filter(|(instr, _)| instr.op == Op::Apply);
                    applied.extend(applies.filter_map(|(_, operands)| operands.last()));
                }
            }
        }
        false
    }

    /// Whether keeping a static object for ever may keep blocks that the program has dropped.
    pub fn is_droppable(&self, object: ObjectId) -> bool {
        self.statics[object].is_some_and(|site| self.sites[site].is_droppable)
    }
}
