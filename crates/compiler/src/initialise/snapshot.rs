//! Reads what a run has left in the VM's memory back into static objects.

use super::wide::{self, StandIns};
use crate::emit::Layout;
use crate::ir::*;
use ocaml_riot_image::block::{kind, tag};
use ocaml_riot_image::layout::stub;
use ocaml_riot_image::{Region, Verified};
use ocaml_riot_vm::Value;
use ocaml_riot_vm::host::{self, Remains, View};
use rustc_hash::FxHashMap;

/// A run that has ended.
pub(super) struct Snapshot {
    pub image: Verified,
    pub layout: Layout,
    pub remains: Remains,
}

struct Reader<'a> {
    program: Program,
    view: View<'a>,
    /// By address.
    objects: FxHashMap<u32, ObjectId>,
    functions: FxHashMap<u32, FunctionId>,
    /// The code address of the VM's partial applications.
    partial: u32,
    /// The addresses of the blocks whose contents are yet to be read.
    pending: Vec<(u32, ObjectId)>,
    /// How many more words may be read, which only a corrupt heap uses up.
    budget: u32,
}

impl Snapshot {
    /// Brings the program's objects up to date, and gives the live variables from the state that was
    /// noted. Gives `None`, and changes nothing, if the heap makes no sense.
    pub fn read(&self, program: &mut Program) -> Option<(Vec<Operand>, StandIns)> {
        let address = |region, offset| host::address(&self.image, region, offset);
        // Stand-ins are the run's own objects, and come after the program's.
        let placed = self
            .layout
            .objects
            .iter()
            .filter(|placed| program.objects.is_valid(placed.id));
        let pending: Vec<_> = placed
            .map(|placed| (address(placed.region, placed.offset), placed.id))
            .collect();
        let functions = self.layout.functions.iter();
        let functions =
            functions.map(|placed| (address(Region::Flash, placed.code.start), placed.id));
        let mut reader = Reader {
            program: program.clone(),
            view: self.remains.view(),
            objects: pending.iter().copied().collect(),
            functions: functions.collect(),
            partial: address(Region::Flash, self.layout.stubs + stub::PARTIAL as u32),
            pending,
            budget: address(
                Region::Ram,
                self.layout.statics_bytes + super::SECOND_ARENA_BYTES,
            ) / 4,
        };
        let items = reader.items(self.remains.noted)?;
        let (&permanent, live) = items.split_first()?;
        let values = live.iter().map(|&value| reader.operand(value));
        let values = values.collect::<Option<_>>()?;
        let mut stand_ins = StandIns::default();
        while let Some((address, id)) = reader.pending.pop() {
            let content = reader.content(address)?;
            let refusal = wide::refusal_of(&content);
            let refusal = refusal.filter(|&number| (number as usize) < program.refusals.len());
            stand_ins.extend(refusal.map(|refusal| (id, refusal)));
            let object = &mut reader.program.objects[id];
            object.constant |=
                object.life == Life::Droppable && matches!(content, Content::Boxed(..));
            object.content = content;
        }
        for value in reader.items(permanent)? {
            if let Some(&id) = reader.objects.get(&value.bits())
                && reader.program.objects[id].life == Life::Droppable
            {
                reader.program.objects[id].life = Life::Permanent;
            }
        }
        *program = reader.program;
        program.next_identity = self.remains.next_identity;
        Some((values, stand_ins))
    }
}

impl Reader<'_> {
    fn items(&mut self, mut list: Value) -> Option<Vec<Value>> {
        let mut items = Vec::new();
        while let Some(cell) = self.view.block(list) {
            self.budget = self.budget.checked_sub(1)?;
            items.push(cell.field(0)?);
            list = cell.field(1)?;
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
            (self.view.is_in_heap(value) || wide::is_stand_in(self.view, value)).then_some(())?;
            let id = self
                .program
                .object(Content::String(Vec::new()), Life::Droppable);
            self.objects.insert(value.bits(), id);
            self.pending.push((value.bits(), id));
        }
        Some(Operand::Object(self.objects[&value.bits()]))
    }

    fn content(&mut self, address: u32) -> Option<Content> {
        let block = self.view.block_at(address)?;
        self.budget = self.budget.checked_sub(block.size())?;
        let mut fields = |first: usize| {
            let fields = block.fields().skip(first);
            fields
                .map(|field| self.operand(field))
                .collect::<Option<Vec<_>>>()
        };
        let boxed = |kind| Content::Boxed(kind, block.number());
        Some(match (block.tag(), block.field(0).map(Value::as_int)) {
            (tag::SEGMENT, _) => return None,
            (tag::STRING, _) => Content::String(block.string()?.to_vec()),
            (tag @ (tag::ABSTRACT | tag::FLOAT_ARRAY), _) => {
                Content::Words(tag, block.words().collect())
            }
            (tag::FLOAT, _) => boxed(Boxed::Float),
            (tag::CUSTOM, Some(kind::SINGLE)) => boxed(Boxed::Single),
            (tag::CUSTOM, Some(kind::SINGLES)) => Content::singles(block.words().skip(1)),
            (tag::CUSTOM, Some(kind::INT32)) => boxed(Boxed::Int32),
            (tag::CUSTOM, Some(kind::NATIVEINT)) => boxed(Boxed::Nativeint),
            (tag::CUSTOM, Some(kind::INT64)) => boxed(Boxed::Int64),
            (tag::CLOSURE, _) => {
                let mut fields = fields(1)?;
                fields.insert(0, self.code(block)?);
                Content::Fields(tag::CLOSURE, fields)
            }
            (tag, _) => Content::Fields(tag, fields(0)?),
        })
    }

    fn code(&mut self, closure: host::Block) -> Option<Operand> {
        let code = closure.field(0)?;
        if code.bits() == self.partial {
            let inner = self.view.block(closure.field(1)?)?;
            let target = *self.functions.get(&inner.field(0)?.bits())?;
            let held = closure.size() as usize - 2;
            (held < self.program.functions.get(target)?.arity).then_some(())?;
            return Some(Operand::Code(self.program.partial(target, held)));
        }
        // A closure that is only called directly has no use for its code.
        let function = self.functions.get(&code.bits());
        (function.map(|&function| Operand::Code(function)))
            .or((code == Value::UNIT).then_some(UNIT))
    }
}
