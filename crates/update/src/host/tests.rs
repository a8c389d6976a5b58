//! The updater on a [`Chip`], with random bytes for programs.

use super::*;
use crate::file::{File, HEADER_BYTES, Import, Number};
use crate::link::{self, Receiver};
use crate::requests::{self, Next, Server, kind};
use crate::{Refusal, Sender, State, Updater};
use ed25519_compact::Seed;
use fastrand::Rng;
use ocaml_riot_image::layout::Preamble;
use ocaml_riot_image::{Image, Numbering, Region, Relocation};
use std::{vec, vec::Vec};

/// Adding these carries from each byte of a word to the next.
const BASES: [u32; 2] = [0x08ff_ffc0, 0x20ff_fefc];

const SMALL: Geometry = Geometry {
    slot_bytes: 8192,
    page_bytes: 512,
    ..Geometry::NRF52840
};
/// As on an STM32L0.
const ERASES_TO_ZERO: Geometry = Geometry {
    page_bytes: 128,
    erased_byte: 0,
    ..SMALL
};
const WIDE_WORDS: Geometry = Geometry {
    page_bytes: 2048,
    word_bytes: 16,
    ..SMALL
};

fn key(number: u8) -> KeyPair {
    KeyPair::from_seed(Seed::new([number; 32]))
}

fn image(seed: u64, length: usize) -> Image {
    let mut random = Rng::with_seed(seed);
    let mut bytes = vec![0; length];
    random.fill(&mut bytes[size_of::<Preamble>()..]);
    let (mut relocations, mut at) = (Vec::new(), size_of::<Preamble>() as u32);
    while at as usize + 4 <= length {
        let region = [Region::Flash, Region::Ram][random.usize(..2)];
        relocations.push(Relocation { at, region });
        at += 4 + [0, 1, 3, 10, 30, 126, 127, 254][random.usize(..8)];
    }
    Image {
        bytes,
        relocations,
        functions: Vec::new(),
        numbering: Numbering::full(),
        primitive_words: Vec::new(),
    }
}

fn import(id: u32) -> Import<'static> {
    let name = b"some_primitive";
    Import { id, name }
}

fn terms(sequence: u64, key: Option<&KeyPair>) -> Terms<'_> {
    Terms {
        instruction_set: 7,
        application: application("node"),
        sequence,
        trial_ms: 1000,
        key,
    }
}

fn program(sequence: u64) -> Image {
    image(sequence, 700 + 13 * sequence as usize)
}

fn update(sequence: u64) -> Vec<u8> {
    let imports = [import(3), import(1)];
    pack(
        &program(sequence),
        &imports,
        &terms(sequence, Some(&key(1))),
    )
}

#[derive(Clone)]
struct Flash(Chip);

struct Node {
    chip: Chip,
    updater: Updater,
    server: Server,
    tag: u16,
}

impl Flash {
    fn new(geometry: Geometry, has_key: bool) -> Self {
        let firmware = Firmware {
            first_program: linked(File::at(&update(0)).unwrap(), BASES),
            key: has_key.then(|| *key(1).pk),
            primitives: vec![1, 2, 3],
            ram_bytes: 1024,
            bases: BASES,
        };
        Self(Chip::new(firmware, geometry))
    }

    fn boot(self) -> Node {
        let (mut chip, mut updater) = (self.0, Updater::NEW);
        updater.boot(&mut chip);
        Node {
            chip,
            updater,
            server: Server::NEW,
            tag: 0,
        }
    }
}

impl Node {
    fn new() -> Self {
        Flash::new(SMALL, true).boot()
    }

    fn reset(&mut self) {
        *self = Flash(self.chip.clone()).boot();
    }

    fn install_in(&mut self, piece: usize, file: &[u8]) -> Result<(), Refusal> {
        let ticket = self.updater.start(&self.chip, Sender::Program);
        for piece in file.chunks(piece) {
            self.updater.write(&mut self.chip, ticket, piece)?;
        }
        self.updater.finish(&mut self.chip, ticket)
    }

    fn install(&mut self, file: &[u8]) -> Result<(), Refusal> {
        self.install_in(100, file)
    }

    fn confirm(&mut self) {
        self.updater.confirm(&mut self.chip);
    }

    fn adopt(&mut self, sequence: u64) {
        self.install(&update(sequence)).unwrap();
        self.reset();
        self.confirm();
    }

    fn image(&self) -> &[u8] {
        self.updater.program(&self.chip).unwrap().image()
    }

    /// Which [`program`] runs, having checked that it is whole, and how it stands.
    fn runs(&self) -> (u64, State) {
        let sequence = self.updater.sequence(&self.chip);
        assert!(self.image() == program(sequence).link(BASES[0], BASES[1]));
        (sequence, self.updater.state())
    }

    /// Sends a request over the link, and gives the answer.
    fn ask(&mut self, kind: u8, payload: &[u8]) -> (Vec<u8>, Next) {
        let [mut device, mut host] = [Receiver::NEW; 2];
        link::send(kind, self.tag, payload, &mut |byte| {
            assert_eq!(device.take(byte).count(), 0);
        });
        let (frame, mut sent) = (device.collect().unwrap(), 0);
        let out = &mut |byte| sent += 1 + host.take(byte).count();
        let request = frame.message().unwrap();
        let next = (self.server).serve(&mut self.updater, &mut self.chip, &request, out);
        assert!(sent <= requests::MOST_SENT);
        let frame = host.collect().unwrap();
        let answer = frame.message().unwrap();
        assert_eq!(
            (answer.kind, answer.tag),
            (kind | requests::ANSWER, self.tag)
        );
        (answer.payload.to_vec(), next)
    }

    /// Asks twice, as if the first answer were lost.
    fn request(&mut self, kind: u8, payload: &[u8]) -> Vec<u8> {
        self.tag = self.tag.wrapping_add(1);
        let first = self.ask(kind, payload);
        assert_eq!(self.ask(kind, payload), first);
        first.0
    }

    /// Gives the last status.
    fn push(&mut self, old: &[u8], new: &[u8]) -> u8 {
        self.request(kind::START, &[]);
        for piece in pieces(old, new) {
            self.request(kind::WRITE, &piece.steps);
        }
        self.request(kind::FINISH, &[])[0]
    }
}

#[test]
fn an_update_runs_on_trial_and_stays_once_confirmed() {
    let mut node = Node::new();
    for (sequence, piece) in [(1, 1), (2, 63), (3, 64), (4, 10_000)] {
        node.install_in(piece, &update(sequence)).unwrap();
        assert_eq!(node.runs(), (sequence - 1, State::Confirmed));
        node.reset();
        assert_eq!(node.runs(), (sequence, State::Trial));
        assert_eq!(node.updater.trial_ms(&node.chip), Some(1000));
        node.confirm();
        assert_eq!(node.updater.trial_ms(&node.chip), None);
        node.reset();
        assert_eq!(node.runs(), (sequence, State::Confirmed));
    }
}

#[test]
fn a_reset_on_trial_brings_back_the_one_before() {
    let mut node = Node::new();
    for (good, bad) in [(0, 1), (2, 3), (4, 5)] {
        if good > 0 {
            node.adopt(good);
        }
        node.install(&update(bad)).unwrap();
        node.reset();
        assert_eq!(node.install(&update(9)), Err(Refusal::OnTrial));
        for _ in 0..2 {
            node.reset();
            node.confirm();
            assert_eq!(node.runs(), (good, State::RolledBack));
        }
        // Not even a broken transfer into its slot lets the failed one in again.
        assert_eq!(node.install(&update(9)[..400]), Err(Refusal::Truncated));
        node.reset();
        assert_eq!(node.install(&update(bad)), Err(Refusal::Replayed));
    }
}

#[test]
fn each_bad_update_has_its_own_refusal() {
    let (own, other) = (key(1), key(2));
    let good = terms(6, Some(&own));
    let with = |terms: Terms| pack(&program(6), &[], &terms);
    let changed = |at: usize| {
        let mut file = update(6);
        file[at] ^= 1;
        file
    };
    let mut greedy = program(6);
    let statics = core::mem::offset_of!(Preamble, statics_bytes);
    greedy.bytes[statics + 1] = 4;
    let refused_at_once = [
        (Refusal::OtherFormat, changed(7)),
        (Refusal::OtherFormat, b"hello".to_vec()),
        (Refusal::Truncated, Vec::new()),
        (Refusal::Truncated, update(6)[..HEADER_BYTES - 1].to_vec()),
        (Refusal::Unsigned, with(terms(6, None))),
        (Refusal::OtherKey, with(terms(6, Some(&other)))),
        (Refusal::Altered, changed(Number::TrialMs as usize)),
        (Refusal::Altered, changed(HEADER_BYTES - 1)),
        (Refusal::Replayed, update(5)),
        (Refusal::Older, update(4)),
        (Refusal::TooLarge, pack(&image(0, 8000), &[], &good)),
        (Refusal::TooLittleMemory, pack(&greedy, &[], &good)),
        (
            Refusal::OtherApplication,
            with(Terms {
                application: application("nodes"),
                ..good
            }),
        ),
        (
            Refusal::OtherInstructionSet,
            with(Terms {
                instruction_set: 8,
                ..good
            }),
        ),
    ];
    let refused_later = [
        (Refusal::Truncated, update(6)[..700].to_vec()),
        (Refusal::Altered, changed(HEADER_BYTES)),
        (Refusal::Altered, changed(700)),
        (Refusal::Altered, [update(6), vec![0]].concat()),
        (
            Refusal::MissingPrimitive,
            pack(&program(6), &[import(1), import(4)], &good),
        ),
    ];
    for (at_once, cases) in [(true, &refused_at_once[..]), (false, &refused_later)] {
        for (refusal, file) in cases {
            let mut node = Node::new();
            node.adopt(5);
            let work = node.chip.work;
            assert_eq!(node.install(file), Err(*refusal));
            assert_eq!(node.chip.work == work, at_once, "{refusal:?}");
            node.reset();
            assert_eq!(node.runs(), (5, State::Confirmed));
            node.adopt(6);
        }
    }
}

#[test]
fn without_a_key_only_the_link_installs() {
    let mut node = Flash::new(SMALL, false).boot();
    assert_eq!(node.install(&update(1)), Err(Refusal::NoKey));
    let unsigned = pack(&program(1), &[], &terms(1, None));
    assert_eq!(node.push(&[], &unsigned), 0);

    let mut node = Node::new();
    assert_eq!(node.request(kind::PREPARE, &[0, 1, 0, 0]), [0, 0]);
    assert_eq!(node.push(&[], &unsigned), Refusal::Unsigned as u8);
    assert_eq!(node.chip.work.operations(), 0);
}

#[test]
fn a_new_transfer_cancels_the_last() {
    let mut node = Node::new();
    let stale = node.updater.start(&node.chip, Sender::Program);
    let file = update(1);
    (node.updater.write(&mut node.chip, stale, &file[..500])).unwrap();
    node.install(&update(2)).unwrap();
    let outcome = node.updater.write(&mut node.chip, stale, &file[500..]);
    assert_eq!(outcome, Err(Refusal::Cancelled));
    assert_eq!(node.updater.finish(&mut node.chip, stale), outcome);
    node.reset();
    assert_eq!(node.runs(), (2, State::Trial));
}

#[test]
fn another_firmware_starts_with_its_own_program() {
    let mut node = Node::new();
    node.adopt(1);
    let changes: [fn(&mut Firmware); 4] = [
        |firmware| firmware.first_program[100] ^= 1,
        |firmware| firmware.key = None,
        |firmware| firmware.primitives.push(4),
        |firmware| firmware.bases[1] += 4,
    ];
    for change in changes {
        let mut chip = node.chip.clone();
        change(&mut chip.firmware);
        assert!(!Flash(chip).boot().updater.runs_update());
    }
}

#[test]
fn a_slot_that_has_decayed_is_not_run() {
    let mut node = Node::new();
    node.adopt(1);
    node.adopt(2);
    node.chip.cells[SMALL.slot_bytes + 600] ^= 4;
    node.reset();
    assert_eq!(node.runs(), (1, State::RolledBack));
}

#[test]
fn flash_that_keeps_nothing_is_reported() {
    let mut node = Node::new();
    node.chip.cut = Some(100);
    assert_eq!(node.install(&update(1)), Err(Refusal::FlashFailed));
}

#[test]
fn power_may_fail_at_any_operation() {
    let files: Vec<_> = (0..=7).map(update).collect();
    // Both slots are used twice: after a confirmed, a failed and a waiting update.
    let history = [(1, true), (2, true), (3, false), (4, false), (6, true)];
    for geometry in [SMALL, ERASES_TO_ZERO, WIDE_WORDS] {
        let (mut flash, mut old) = (Flash::new(geometry, true), 0);
        for (new, confirms) in history {
            for cut in 1.. {
                let mut node = flash.clone().boot();
                if new == 6 {
                    // It replaces an update that has not yet had its reset.
                    node.install(&files[5]).unwrap();
                }
                node.chip.cut = Some(node.chip.work.operations() + cut);
                _ = node.install(&files[new as usize]);
                node.reset();
                if confirms {
                    node.confirm();
                }
                let was_cut = !node.chip.has_power();
                node.chip.cut = None;
                node.reset();
                let (running, state) = node.runs();
                if !was_cut {
                    assert_eq!(running, if confirms { new } else { old });
                    assert!(cut > 40);
                    (flash, old) = (Flash(node.chip), running);
                    break;
                }
                let is_waiting = (running, state, new) == (5, State::Trial, 6);
                assert!(running == old || running == new || is_waiting);
                if state == State::Trial {
                    node.reset();
                    assert_eq!(node.runs().0, old);
                }
                if cut % 16 == 1 {
                    node.adopt(7);
                    assert_eq!(node.runs(), (7, State::Confirmed));
                }
            }
        }
    }
}

fn damage(random: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..random.usize(1..5) {
        let limit = [40, 400, usize::MAX][random.usize(..3)].min(bytes.len());
        if limit == 0 {
            return;
        }
        let at = random.usize(..limit);
        match random.u8(..10) {
            0 => bytes.truncate(at),
            1 => bytes.insert(at, random.u8(..)),
            2 => _ = bytes.remove(at),
            3 | 4 => bytes[at] = [0, 127, 128, 255][random.usize(..4)],
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
}

/// Damaged files never get past a key. Where there is none and the digest is made to fit, every
/// field reaches the parser, which must neither panic nor touch the running program.
fn fuzz(rounds: u64) {
    let (mut keyed, mut open) = (Node::new(), Flash::new(SMALL, false).boot());
    keyed.adopt(1);
    assert_eq!(open.push(&[], &update(1)), 0);
    open.reset();
    open.confirm();
    let (old, new, mut accepted) = (update(1), update(2), 0);
    for seed in 0..rounds {
        let (random, mut file) = (&mut Rng::with_seed(seed), new.clone());
        damage(random, &mut file);
        if seed % 16 == 0 && file != new {
            assert!(keyed.install_in(random.usize(1..300), &file).is_err());
            assert_eq!(keyed.runs(), (1, State::Confirmed), "seed {seed}");
        }
        if file.len() >= HEADER_BYTES {
            pack::seal(&mut file, None);
        }
        open.request(kind::PREPARE, &random.u32(..).to_le_bytes());
        open.request(kind::START, &[]);
        for mut piece in pieces(if seed % 4 == 0 { &old } else { &[] }, &file) {
            if random.u8(..8) == 0 {
                damage(random, &mut piece.steps);
                piece.steps.truncate(link::PAYLOAD_BYTES);
            }
            open.request(kind::WRITE, &piece.steps);
        }
        if open.request(kind::FINISH, &[]) == [0] {
            accepted += 1;
            assert!(Flash(open.chip.clone()).boot().updater.runs_update());
        }
        assert_eq!(open.runs(), (1, State::Confirmed), "seed {seed}");
    }
    assert!(
        accepted > rounds / 50 && accepted < rounds / 2,
        "{accepted}"
    );
    keyed.reset();
    assert_eq!(keyed.runs(), (1, State::Confirmed));
}

#[test]
fn damaged_files_do_no_harm() {
    fuzz(4000);
}

#[test]
#[ignore = "takes minutes"]
fn a_million_damaged_files_do_no_harm() {
    fuzz(1_000_000);
}

#[test]
fn only_what_has_changed_is_sent() {
    let mut node = Flash::new(SMALL, false).boot();
    let (mut image, mut old) = (image(1, 7000), Vec::new());
    let mut random = Rng::with_seed(0);
    for round in 0..20 {
        let terms = Terms {
            trial_ms: 0,
            ..terms(0, None)
        };
        let new = pack(&image, &[import(2)], &terms);
        let sent: usize = pieces(&old, &new).iter().map(|it| it.steps.len()).sum();
        assert!(round == 0 || sent < 400, "{sent}");

        let erases = node.chip.work.erases;
        while node.request(kind::PREPARE, &(new.len() as u32).to_le_bytes()) == [0, 1] {}
        let prepared = node.chip.work.erases;
        assert_eq!(node.push(&old, &new), 0);
        assert!(erases < prepared && prepared == node.chip.work.erases);
        node.reset();
        assert!(node.image() == image.link(BASES[0], BASES[1]));
        let about = About::read(&node.request(kind::ABOUT, &[])[1..]).unwrap();
        assert_eq!(&about.digest, File::at(&new).unwrap().header().digest());
        assert_eq!(about.state, State::Confirmed);

        let at = image.relocations[random.usize(..image.relocations.len())].at;
        image.bytes.splice(at as usize..at as usize, [round; 5]);
        let moved = image.relocations.iter_mut().filter(|it| it.at >= at);
        moved.for_each(|it| it.at += 5);
        old = new;
    }
}

#[test]
fn frames_leave_the_text_around_them_as_it_was() {
    let mut random = Rng::with_seed(0);
    let awkward = [link::START[0], link::START[1], 0xf6, b'\r', b'\n', b'a'];
    let mut receiver = Receiver::NEW;
    for tag in 0..2000 {
        let mut bytes = |most| -> Vec<u8> {
            let length = random.usize(..=most);
            (0..length).map(|_| awkward[random.usize(..6)]).collect()
        };
        let (text, payload) = (bytes(9), bytes(link::PAYLOAD_BYTES));
        let (mut line, mut frame) = (text.clone(), Vec::new());
        link::send(9, tag, &payload, &mut |byte| frame.push(byte));
        if tag % 2 == 0 {
            // One that is cut short does not take the next with it.
            line.extend(&frame[..random.usize(3..frame.len() - 1)]);
        }
        line.extend(&frame);
        let shown = line.iter().flat_map(|&byte| receiver.take(byte));
        assert_eq!(shown.collect::<Vec<_>>(), text);
        let whole = receiver.collect().unwrap();
        assert_eq!(whole.message().unwrap().payload, payload);

        frame.remove(random.usize(3..frame.len() - 1));
        frame.iter().for_each(|&byte| _ = receiver.take(byte));
        assert!(receiver.collect().is_none_or(|it| it.message().is_none()));
    }
    assert_eq!(Node::new().request(99, &[]), [requests::UNKNOWN]);
}
