//! The modules through which a program gets to a place in its code.

use super::*;

impl Reach {
    /// The modules on a shortest way from the top level to `at` in the function `id`, without the
    /// Stdlib's. The outermost comes first.
    pub fn trail(&self, program: &Program, id: FunctionId, at: Place) -> Vec<String> {
        let items: Vec<_> = self.chain(Item::Function(id)).collect();
        let outer = items.windows(2).filter_map(|pair| {
            let holder = pair[1].function()?;
            Some((holder, mention(&program.functions[holder], pair[0])))
        });
        let mut modules = Vec::new();
        for (id, at) in std::iter::once((id, at)).chain(outer) {
            let inlined = program.inlinings(at);
            let names = inlined.map(|at| &program.locations[at].function);
            for name in names.chain([&program.functions[id].name]) {
                let module = name.split(['.', ' ']).next().unwrap_or_default();
                let is_named = module.starts_with(char::is_uppercase) && !is_stdlib(module);
                if is_named && !modules.iter().any(|known| known == module) {
                    modules.push(module.to_owned());
                }
            }
        }
        modules.reverse();
        modules
    }
}

/// Where `function` calls or names `item`, if an instruction does.
fn mention(function: &Function, item: Item) -> Place {
    let mentions = |instr: &&Instr| {
        matches!(instr.op, Op::Call(callee) if Item::Function(callee) == item)
            || instr.args.iter().any(|&arg| Item::of(arg) == Some(item))
    };
    let found = function.instrs().find(mentions);
    found.map(|instr| instr.at).unwrap_or_default()
}
