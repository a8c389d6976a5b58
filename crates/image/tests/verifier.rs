//! Each rule of the verifier, on a function that breaks just that one.

#![cfg(feature = "tools")]

use ocaml_riot_image::Opcode::{self, *};
use ocaml_riot_image::layout::Preamble;
use ocaml_riot_image::{Image, Instruction, Numbering, verify};
use std::mem::offset_of;

type Line = (Opcode, &'static [i32]);

fn instruction(opcode: Opcode, numbers: &[i32]) -> Instruction {
    let operands = opcode.fields().iter().copied().zip(numbers.iter().copied());
    Instruction {
        opcode,
        operands: operands.collect(),
    }
}

/// An image of one function with no arguments, in a frame of eight slots.
fn image(lines: &[Line]) -> Image {
    let numbering = Numbering::full();
    let mut bytes = vec![0; size_of::<Preamble>()];
    bytes.extend(numbering.stubs());
    bytes.extend([0, 0, 0]);
    let start = bytes.len() as u32;
    for (opcode, numbers) in lines {
        numbering
            .encode(&instruction(*opcode, numbers), &mut bytes)
            .unwrap();
    }
    for (offset, word) in [
        (offset_of!(Preamble, entry), start),
        (offset_of!(Preamble, stubs), size_of::<Preamble>() as u32),
        (offset_of!(Preamble, frame_bytes), 36),
    ] {
        bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
    }
    let functions = std::iter::once(start..bytes.len() as u32).collect();
    Image {
        bytes,
        relocations: Vec::new(),
        functions,
        numbering,
        primitive_words: Vec::new(),
    }
}

fn broken_rule(lines: &[Line]) -> Option<&'static str> {
    verify(&image(lines)).err().map(|violation| violation.rule)
}

const ONE: Line = (ConstByte, &[3, 0]);
const STOP: Line = (Halt, &[]);
const BAD_SLOT: Option<&str> = Some("a slot is unset, stale or of the wrong kind");

#[test]
fn a_value_survives_an_allocation_only_under_its_mask() {
    let program = |second: Line| [ONE, (Block1, &[0, 0, 0b1, 1]), second, (Return, &[1])];
    assert_eq!(broken_rule(&program((Block1, &[0, 0, 0b11, 2]))), None);
    assert_eq!(broken_rule(&program((Block1, &[0, 0, 0b01, 2]))), BAD_SLOT);
}

#[test]
fn an_unboxed_number_is_neither_traced_nor_returned() {
    let untag: Line = (Untag, &[0, 1]);
    assert_eq!(
        broken_rule(&[ONE, untag, (Retag, &[1, 1]), (Return, &[1])]),
        None
    );
    assert_eq!(broken_rule(&[ONE, untag, (Return, &[1])]), BAD_SLOT);
    assert_eq!(
        broken_rule(&[ONE, untag, (Block1, &[0, 0, 0b11, 2]), STOP]),
        BAD_SLOT
    );
}

#[test]
fn control_stays_on_instructions() {
    let astray = Some("control leaves the instructions");
    assert_eq!(broken_rule(&[(Jump, &[3]), STOP]), None);
    assert_eq!(broken_rule(&[(Jump, &[1]), STOP]), astray);
    assert_eq!(broken_rule(&[ONE]), astray);
    assert_eq!(
        broken_rule(&[(TailCall0, &[1])]),
        Some("a call leads to no function")
    );
}

#[test]
fn slots_stay_in_the_frame() {
    assert_eq!(broken_rule(&[(ConstByte, &[3, 7]), STOP]), None);
    assert_eq!(
        broken_rule(&[(ConstByte, &[3, 8]), STOP]),
        Some("a slot lies outside the frame")
    );
}

#[test]
fn a_call_leaves_live_slots_alone() {
    assert_eq!(
        broken_rule(&[ONE, (Call0, &[-3, 0b1, 1, 2]), (Return, &[0])]),
        None
    );
    assert_eq!(
        broken_rule(&[ONE, (Call0, &[-3, 0b1, 1, 1]), STOP]),
        Some("a call overwrites a live slot")
    );
}

#[test]
fn traps_nest() {
    let push: Line = (PushTrap, &[2, 0, 13, 1, 0]);
    assert_eq!(
        broken_rule(&[push, (PopTrap, &[2]), (ReturnByte, &[1]), STOP]),
        None
    );
    assert_eq!(
        broken_rule(&[push, (ReturnByte, &[1]), STOP, STOP, STOP]),
        Some("a trap outlives its frame")
    );
    assert_eq!(
        broken_rule(&[push, (ConstByte, &[1, 3]), STOP, STOP]),
        Some("a trap is overwritten")
    );
}

#[test]
fn every_instruction_decodes_to_what_was_encoded() {
    let numbering = Numbering::full();
    for &opcode in Opcode::ALL {
        let number = |field: &ocaml_riot_image::Field| match field {
            _ if field.bytes() == 0 || field.element().is_some() => 0,
            _ if field.is_signed() => -100,
            _ => 200,
        };
        let original = instruction(
            opcode,
            &opcode.fields().iter().map(number).collect::<Vec<_>>(),
        );
        let mut bytes = Vec::new();
        numbering.encode(&original, &mut bytes).unwrap();
        assert_eq!(bytes.len(), opcode.bytes(), "{opcode:?}");
        assert_eq!(numbering.decode(&bytes), Some(original));
    }
}
