//! What the host's tools may see of a running program, and do to it. None of it is unsafe.

extern crate std;

use super::View;
use super::labels::Labels;
use crate::interpreter::{Registers, arguments};
use crate::monitor::Report;
use crate::{Runtime, Statistics, Value};
use ocaml_riot_image::Opcode;
use std::collections::HashMap;

pub struct Onlooker<'a> {
    pub(super) runtime: &'a mut Runtime,
    /// The instruction that is about to run, during a run.
    registers: Option<Registers>,
}

/// Instructions and frames.
impl<'a> Onlooker<'a> {
    pub(super) fn new(runtime: &'a mut Runtime, registers: Option<Registers>) -> Self {
        Self { runtime, registers }
    }

    /// The instruction's distance from the start of the first function.
    pub fn position(&self) -> Option<u32> {
        Some(
            self.runtime
                .position(self.runtime.address(self.registers?.pc)),
        )
    }

    /// The base of the running frame.
    pub fn frame(&self) -> u32 {
        let base = |registers: Registers| self.runtime.address(registers.frame);
        self.registers.map_or(self.runtime.stack_base, base)
    }

    /// From the running frame outward, the base of each and the position of the call that made it.
    pub fn calls(&self) -> impl Iterator<Item = (u32, u32)> {
        let mut base = self.frame();
        core::iter::from_fn(move || {
            let (position, caller) =
                (base > self.runtime.stack_base).then(|| self.runtime.caller(base))?;
            Some((core::mem::replace(&mut base, caller), position))
        })
    }

    fn primitive_call(&self) -> Option<Registers> {
        let calls = [Opcode::Primitive as usize, Opcode::PrimitivePair as usize];
        (self.registers).filter(|registers| calls.contains(&registers.opcode()))
    }

    /// The number of the primitive that the instruction calls, if it calls one.
    pub fn primitive(&self) -> Option<u16> {
        Some(self.primitive_call()?.operand(1))
    }

    /// A word that the instruction passes to its primitive.
    pub fn argument(&self, index: usize) -> Option<Value> {
        let mut words = arguments(self.primitive_call()?);
        (index < words.count()).then_some(())?;
        core::iter::repeat_with(|| Value(words.word())).nth(index)
    }
}

/// Memory.
impl Onlooker<'_> {
    pub fn view(&self) -> View<'_> {
        let runtime = &*self.runtime;
        let spans = [
            (runtime.image, runtime.stack_base),
            (runtime.heap_pointer(), runtime.heap_end),
        ];
        View(spans.map(|(start, end)| {
            // SAFETY: the machine has mapped both spans, and nothing runs while this is borrowed.
            (start, unsafe {
                core::slice::from_raw_parts(runtime.pointer(start), (end - start) as usize)
            })
        }))
    }

    pub fn statistics(&self) -> Statistics {
        self.runtime.statistics
    }

    pub fn report(&self) -> Report {
        self.runtime.report()
    }

    /// What the heap's blocks take, dead or alive.
    pub fn heap_bytes(&self) -> u32 {
        self.runtime.heap_bytes()
    }

    /// All that the program has ever allocated.
    pub fn allocated_bytes(&self) -> u64 {
        self.runtime.allocated_bytes()
    }

    /// What stack and heap take.
    pub fn used_bytes(&self) -> u32 {
        let stack = self.frame() - self.runtime.stack_base + self.runtime.preamble().frame_bytes;
        stack + self.heap_bytes()
    }

    /// What stack and heap share.
    pub fn capacity_bytes(&self) -> u32 {
        self.runtime.capacity_bytes()
    }

    /// Collects fully, if the program is at the call of a primitive or has ended in one.
    pub fn collect(&mut self) {
        let last = || {
            self.runtime
                .last_primitive()
                .filter(|_| self.registers.is_none())
        };
        if let Some(call) = self.primitive_call().or_else(last) {
            self.runtime.collect_in_primitive(arguments(call), 0, true);
        }
    }

    /// Has the program collect as if its arena had only `bytes`, `fully` or not. That collection
    /// uncovers the whole arena again, so the program never notices.
    pub fn hide_all_but(&mut self, bytes: u32, fully: bool) {
        let runtime = &mut *self.runtime;
        let heap_pointer = runtime.heap_pointer();
        runtime.low_water = if fully { u32::MAX } else { 0 };
        let hidden = runtime.capacity_bytes().saturating_sub(bytes) & !3;
        runtime.margin = runtime.least_margin + hidden;
        runtime.room = heap_pointer - runtime.margin;
    }

    /// Has the collector's pauses timed by this clock of microseconds.
    pub fn time_pauses(&mut self, clock: extern "C" fn() -> u32) {
        self.runtime.set_stopwatch(clock);
    }
}

/// Labels: a number for each block of the heap.
impl Onlooker<'_> {
    /// Gives the blocks that are made from now on this label.
    pub fn label_next(&mut self, label: usize) {
        if !self.runtime.labels.are_kept {
            self.runtime.labels.known = self.runtime.heap_end;
        }
        self.runtime.label_new_blocks();
        let Labels { are_kept, next, .. } = &mut self.runtime.labels;
        (*are_kept, *next) = (true, label);
    }

    pub fn label(&mut self, block: Value) -> Option<usize> {
        self.runtime.label_of(block).copied()
    }

    pub fn relabel(&mut self, block: Value, label: usize) {
        (self.runtime.label_of(block).into_iter()).for_each(|old| *old = label);
    }

    /// The most that a full collection has kept, and the blocks and bytes of each label then.
    pub fn peak(&self) -> (u32, &HashMap<usize, [u32; 2]>) {
        (self.runtime.labels.peak, &self.runtime.labels.at_peak)
    }
}
