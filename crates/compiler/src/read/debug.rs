//! Debug events (DBUG): where in the source each call, allocation and function comes from.

use std::collections::HashMap;
use std::rc::Rc;

use super::error::Flaw;
use super::marshal::{Graph, Input, Item};

/// How an event relates to the expression at its source location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The expression is about to be evaluated.
    Before,
    /// The expression has just been evaluated; the position is a return address.
    After,
    /// A marker for a function's entry, where a debugger would not stop.
    Pseudo,
}

/// A source location attached to a position in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    /// A word position in the code.
    pub position: u32,
    pub kind: EventKind,

    /// The compilation unit, such as `Stdlib__List`.
    pub module: Rc<str>,
    /// The enclosing definition, such as `Stdlib__List.map`, or `??`.
    pub definition: Rc<str>,
    /// `_none_` for code that the compiler made up.
    pub file: Rc<str>,
    pub line: u32,
    pub start_column: u32,
    /// Counted from the start of `line`, even if the location ends on a later one.
    pub end_column: u32,
}

pub(super) fn events(body: &[u8]) -> Result<Vec<Event>, Flaw> {
    let mut input = Input(body);
    let mut events = Vec::new();
    for _ in 0..input.unsigned::<4>()? {
        let offset = input.unsigned::<4>()? as i64;
        let (graph, list) = Graph::load(&mut input)?;
        let mut unit = Unit {
            graph,
            offset,
            names: HashMap::new(),
        };
        unit.append_events(list, &mut events)
            .ok_or_else(|| Flaw::new("an event is malformed"))?;
        let _directories = input.value()?;
    }
    events.sort_by_key(|event| event.position);
    Ok(events)
}

/// The events of one compilation unit.
struct Unit<'a> {
    graph: Graph<'a>,
    /// Where its code starts, in bytes.
    offset: i64,
    names: HashMap<&'a [u8], Rc<str>>,
}

impl Unit<'_> {
    fn append_events(&mut self, mut list: Item, events: &mut Vec<Event>) -> Option<()> {
        // A list with more cells than the graph has nodes is cyclic.
        for _ in 0..=self.graph.data().len() {
            let Some([head, tail]) = self.graph.fields(list) else {
                return (list == Item::Int(0)).then_some(());
            };
            events.push(self.event(head)?);
            list = tail;
        }
        None
    }

    fn event(&mut self, event: Item) -> Option<Event> {
        let graph = &self.graph;
        let [
            Item::Int(position),
            module,
            location,
            kind,
            definition,
            info,
        ] = graph.fields(event)?
        else {
            return None;
        };
        let [start, end, _ghost] = graph.fields(location)?;
        let [
            file,
            Item::Int(line),
            Item::Int(line_start),
            Item::Int(start),
        ] = graph.fields(start)?
        else {
            return None;
        };
        let [_, _, _, Item::Int(end)] = graph.fields(end)? else {
            return None;
        };
        // Made-up locations have negative offsets.
        let natural = |n: i64| u32::try_from(n).unwrap_or(0);
        Some(Event {
            position: u32::try_from(self.offset.checked_add(position)? / 4).ok()?,
            kind: match (kind, info) {
                // Where another expression starts at once, ocamlc demotes a call's event to a marker.
                (Item::Datum(_), _) | (_, Item::Datum(_)) => EventKind::After,
                (Item::Int(0), _) => EventKind::Before,
                (Item::Int(_), _) => EventKind::Pseudo,
            },

            module: self.name(module)?,
            definition: self.name(definition)?,
            file: self.name(file)?,
            line: natural(line),
            start_column: natural(start.saturating_sub(line_start)),
            end_column: natural(end.saturating_sub(line_start)),
        })
    }

    fn name(&mut self, item: Item) -> Option<Rc<str>> {
        let bytes = self.graph.name(item)?;
        let name = self.names.entry(bytes);
        Some(
            name.or_insert_with(|| String::from_utf8_lossy(bytes).into())
                .clone(),
        )
    }
}
