//! Names and positions in the source, from the debug events.

use super::Lifter;
use crate::ir::*;
use crate::{Error, read};
use std::sync::Arc;

impl Lifter<'_> {
    fn text(&mut self, text: &str) -> Arc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            self.texts.insert(text.into());
            self.text(text)
        })
    }

    /// The event at a word position that is of the wanted kind.
    pub(super) fn event(
        &self,
        position: u32,
        wanted: impl Fn(&read::Event) -> bool,
    ) -> Option<usize> {
        let events = &self.executable.events;
        let first = events.partition_point(|event| event.position < position);
        (first..events.len())
            .take_while(|&index| events[index].position == position)
            .find(|&index| wanted(&events[index]))
    }

    /// The name of the definition around an event, as a programmer would write it.
    pub(super) fn definition(&mut self, event: usize) -> Arc<str> {
        let read::Event {
            module, definition, ..
        } = &self.executable.events[event];
        let name = if &**definition == "??" {
            module
        } else {
            definition
        };
        self.text(&readable(name))
    }

    pub(super) fn place(&mut self, event: usize) -> Place {
        if let Some(&place) = self.places.get(&event) {
            return place;
        }
        let read::Event {
            file,
            line,
            start_column,
            end_column,
            ..
        } = &self.executable.events[event];
        let location = Location {
            function: self.definition(event),
            file: self.text(file),
            line: *line,
            columns: (*start_column, *end_column),
            inlined_at: None,
        };
        let place = self.program.locations.push(location);
        self.places.insert(event, place);
        place
    }

    /// The error for the function at a word position, which exceeds `limit`.
    pub(super) fn too_large(&mut self, position: u32, limit: &'static str) -> Error {
        let events = &self.executable.events;
        let first = events.partition_point(|event| event.position < position);
        let at = match first < events.len() {
            true => self.place(first),
            false => Place::default(),
        };
        let unit = readable(&self.unit_at(self.index_of(position)));
        Error::too_large(&self.program, at, &format!("a function of {unit}"), limit)
    }

    /// A position that says no more than which unit it is in.
    pub(super) fn place_in_unit(&mut self, index: usize) -> Place {
        let function = readable(&self.unit_at(index)).into();
        self.program.locations.push(Location {
            function,
            ..Location::default()
        })
    }
}

/// `Stdlib__List.map` is `Stdlib.List.map` to its users.
pub(super) fn readable(name: &str) -> String {
    name.replacen("Stdlib__", "Stdlib.", 1)
}
