//! Reads the VM's memory back into static objects.

use super::Recorder;
use crate::emit::Layout;
use crate::ir::*;
use ocaml_riot_image::block::{kind, tag};
use ocaml_riot_image::layout::stub;
use ocaml_riot_vm::host::Machine;
use ocaml_riot_vm::{Memory, Value};
use rustc_hash::FxHashMap;

struct Reader<'a> {
    program: Program,
    machine: &'a Machine<'a, Recorder>,
    memory: Memory,
    objects: FxHashMap<u32, ObjectId>,
    functions: FxHashMap<u32, FunctionId>,
    /// The code address of the VM's partial applications.
    partial: u32,
    /// The blocks whose contents are yet to be read.
    pending: Vec<(Value, ObjectId)>,
    /// How many more words may be read, which only a corrupt heap uses up.
    budget: u32,
}

/// Brings the program's objects up to date, and gives the live variables from the list `state`.
pub(super) fn read(
    program: &mut Program,
    layout: &Layout,
    machine: &Machine<Recorder>,
    state: Value,
) -> Option<Vec<Operand>> {
    let pending: Vec<_> = layout
        .objects
        .iter()
        .map(|placed| {
            (
                Value::from_bits(machine.address(placed.region, placed.offset)),
                placed.id,
            )
        })
        .collect();
    let mut reader = Reader {
        program: program.clone(),
        machine,
        memory: machine.memory(),
        objects: pending
            .iter()
            .map(|&(block, id)| (block.bits(), id))
            .collect(),
        functions: layout
            .functions
            .iter()
            .map(|placed| (machine.flash() + placed.code.start, placed.id))
            .collect(),
        partial: machine.flash() + layout.stubs + stub::PARTIAL as u32,
        pending,
        budget: machine.ram() + machine.vm.capacity_bytes() + layout.statics_bytes,
    };
    let items = reader.items(state)?;
    let (&permanent, live) = items.split_first()?;
    let values = live.iter().map(|&value| reader.operand(value));
    let values = values.collect::<Option<_>>()?;
    while let Some((block, id)) = reader.pending.pop() {
        reader.program.objects[id].content = reader.content(block)?;
    }
    for value in reader.items(permanent)? {
        if let Some(&id) = reader.objects.get(&value.bits())
            && reader.program.objects[id].life == Life::Droppable
        {
            reader.program.objects[id].life = Life::Permanent;
        }
    }
    *program = reader.program;
    Some(values)
}

impl Reader<'_> {
    fn items(&mut self, mut list: Value) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        while list.is_block() {
            self.budget = self.budget.checked_sub(1)?;
            items.push(self.memory.field(list, 0));
            list = self.memory.field(list, 1);
        }
        Some(items)
    }

    fn operand(&mut self, value: Value) -> Option<Operand> {
        if value.is_int() {
            return Some(Operand::Int(value.as_int()));
        }
        if value.bits() == 0 {
            return Some(Operand::Undefined);
        }
        if !self.objects.contains_key(&value.bits()) {
            (value.bits().is_multiple_of(4) && self.machine.vm.is_in_heap(value)).then_some(())?;
            let is_number = self.boxed(value).is_some();
            let id = self.program.objects.push(Object {
                content: Content::String(Vec::new()),
                constant: is_number,
                life: Life::Droppable,
            });
            self.objects.insert(value.bits(), id);
            self.pending.push((value, id));
        }
        Some(Operand::Object(self.objects[&value.bits()]))
    }

    fn boxed(&self, block: Value) -> Option<Content> {
        let memory = self.memory;
        Some(match (memory.tag(block), memory.field(block, 0).as_int()) {
            (tag::FLOAT, _) => Content::Boxed(Boxed::Float, memory.pair(block, 0)),
            (tag::CUSTOM, kind::INT32) => {
                Content::Boxed(Boxed::Int32, memory.word(block, 1).into())
            }
            (tag::CUSTOM, kind::NATIVEINT) => {
                Content::Boxed(Boxed::Nativeint, memory.word(block, 1).into())
            }
            (tag::CUSTOM, kind::INT64) => Content::Boxed(Boxed::Int64, memory.pair(block, 1)),
            _ => return None,
        })
    }

    fn content(&mut self, block: Value) -> Option<Content> {
        let (memory, size) = (self.memory, self.memory.size(block));
        self.budget = self.budget.checked_sub(size)?;
        let mut fields = |first: u32| {
            (first..size)
                .map(|index| self.operand(memory.field(block, index)))
                .collect::<Option<Vec<_>>>()
        };
        Some(match memory.tag(block) {
            tag::SEGMENT => return None,
            tag::STRING => Content::String(memory.bytes(block).to_vec()),
            tag @ (tag::ABSTRACT | tag::FLOAT_ARRAY) => Content::Words(
                tag,
                (0..size).map(|index| memory.word(block, index)).collect(),
            ),
            tag::FLOAT => self.boxed(block)?,
            tag::CUSTOM if memory.field(block, 0).as_int() < kind::FIRST_TRACED => {
                self.boxed(block)?
            }
            tag::CLOSURE => {
                let mut fields = fields(1)?;
                fields.insert(0, self.code(block)?);
                Content::Fields(tag::CLOSURE, fields)
            }
            tag => Content::Fields(tag, fields(0)?),
        })
    }

    fn code(&mut self, closure: Value) -> Option<Operand> {
        let code = self.memory.field(closure, 0);
        if code.bits() == self.partial {
            let target = *self
                .functions
                .get(&self.memory.word(self.memory.field(closure, 1), 0))?;
            let held = (self.memory.size(closure) as usize)
                .checked_sub(2)
                .filter(|&held| held < self.program.functions[target].arity)?;
            return Some(Operand::Code(self.program.partial(target, held)));
        }
        // A closure that is only called directly has no use for its code.
        self.functions
            .get(&code.bits())
            .map(|&function| Operand::Code(function))
            .or((code == Value::UNIT).then_some(UNIT))
    }
}
