//! Finds the [steps](crate::delta) that make one file from another.
//!
//! An edit moves code and data, and so changes a byte or two in many addresses. The search therefore
//! keeps to the place in the old file that is most like what comes next, and passes over such bytes.

use crate::file::HEADER_BYTES;
use crate::link::PAYLOAD_BYTES;
use std::collections::HashMap;
use std::ops::Range;
use std::{vec, vec::Vec};

/// Places are found by so many equal bytes, and compared by the likeness of so many.
const SEED: usize = 4;
const WINDOW: usize = 48;
const MOST_PLACES: usize = 16;
/// By how many equal bytes another place must be better, to be worth the seek.
const SEEK_GAIN: usize = 6;
/// A shorter copy saves nothing.
const LEAST_COPY: usize = 3;
/// What a step takes at most besides its new bytes.
const STEP_BYTES: usize = 7;
/// The most of the file that one request stands for, so that the device soon answers.
const MOST_MADE: usize = 4096;

/// The payload of one request.
#[derive(Default)]
pub struct Piece {
    pub steps: Vec<u8>,
    /// How many bytes of the file they make.
    pub made: usize,
}

#[derive(Default)]
struct Step {
    copied: Range<usize>,
    new: Vec<u8>,
}

fn steps(old: &[u8], new: &[u8]) -> Vec<Step> {
    let mut places = HashMap::<&[u8], Vec<usize>>::new();
    for (at, seed) in old.windows(SEED).enumerate().skip(HEADER_BYTES) {
        places.entry(seed).or_default().push(at);
    }
    let (mut steps, mut source, mut at) = (vec![Step::default()], 0, 0);
    while at < new.len() {
        // The device's header may differ from the old file's, as the digest does not cover it.
        let equal = |source: usize| {
            let old = old.get(source..).filter(|_| source >= HEADER_BYTES);
            let pairs = old.unwrap_or_default().iter().zip(&new[at..]);
            pairs.map(|(old, new)| old == new)
        };
        let likeness = |source| equal(source).take(WINDOW).filter(|&same| same).count();
        let others = new.get(at..at + SEED).and_then(|seed| places.get(seed));
        let others = others.map_or(&[][..], |others| {
            let near = others.partition_point(|&other| other < source);
            &others[near.saturating_sub(MOST_PLACES / 2)..]
        });
        let others = others.iter().take(MOST_PLACES);
        if let Some((best, other)) = others.map(|&other| (likeness(other), other)).max()
            && best > likeness(source) + SEEK_GAIN
        {
            source = other;
        }
        let mut length = equal(source).take_while(|&same| same).count();
        if length >= LEAST_COPY {
            steps.push(Step {
                copied: source..source + length,
                new: Vec::new(),
            });
        } else {
            length = 1;
            steps
                .last_mut()
                .expect("it starts with one")
                .new
                .push(new[at]);
        }
        (source, at) = (source + length, at + length);
    }
    steps
}

fn push_number(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 128 {
        bytes.push(number as u8 | 128);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The requests that send `new` to a device which runs `old`. If that is not known, it is empty.
pub fn pieces(old: &[u8], new: &[u8]) -> Vec<Piece> {
    let (mut pieces, mut piece, mut source) = (Vec::new(), Piece::default(), 0);
    for Step { mut copied, new } in steps(old, new) {
        let mut new = &new[..];
        while !copied.is_empty() || !new.is_empty() {
            if piece.steps.len() + STEP_BYTES >= PAYLOAD_BYTES || piece.made >= MOST_MADE {
                pieces.push(std::mem::take(&mut piece));
                source = 0;
            }
            let length = copied.len().min(MOST_MADE - piece.made);
            let seeks = length > 0 && copied.start != source;
            push_number(&mut piece.steps, 2 * length + usize::from(seeks));
            if seeks {
                source = copied.start;
                push_number(&mut piece.steps, source);
            }
            copied.start += length;
            let room = PAYLOAD_BYTES - piece.steps.len() - 1;
            let count = if copied.is_empty() { room } else { 0 }.min(new.len());
            piece.steps.push(count as u8);
            piece.steps.extend(&new[..count]);
            new = &new[count..];
            source += length + count;
            piece.made += length + count;
        }
    }
    pieces.push(piece);
    pieces
}
