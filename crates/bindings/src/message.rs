//! Bytes that C posts, and questions that a C thread asks of a handler.
//!
//! Posted bytes are copied, so an interrupt may post. A question stays in the memory of its
//! thread, which waits until the answer has been written there too.

use heapless::Deque;
use ocaml_riot_vm::{Result, Service, Value, Vm};

/// How many bytes can wait. Each message takes [`HEAD`] more than it has.
pub const CAPACITY: usize = 512;
/// The channel in four bytes, and the length in two.
const HEAD: usize = 6;

/// What `ocaml_vm_ask` gives instead of a length, as in `ocaml_vm.h`.
pub const NO_HANDLER: i32 = -1;
pub const WOULD_DEADLOCK: i32 = -2;
pub const ANSWER_TOO_LONG: i32 = -3;

#[derive(Clone, Copy)]
pub struct Question {
    pub channel: u8,
    pub bytes: *const u8,
    pub length: usize,
    pub answer: *mut u8,
    pub room: usize,
}

// SAFETY: its thread lends the memory to the VM's, as `Mailbox::ask` demands.
unsafe impl Send for Question {}

#[derive(Clone, Copy, Default)]
enum Asking {
    #[default]
    Nobody,
    Asked(Question),
    /// A handler is at work on it.
    Taken(Question),
    Answered(i32),
}

#[derive(Default)]
pub struct Mailbox {
    messages: Deque<u8, CAPACITY>,
    /// A bit for each channel on which questions are answered.
    offers: [u8; 32],
    asking: Asking,
}

impl Mailbox {
    pub const fn new() -> Self {
        Self {
            messages: Deque::new(),
            offers: [0; 32],
            asking: Asking::Nobody,
        }
    }

    /// Queues a copy of `bytes`, and tells whether there was room.
    pub fn post(&mut self, channel: u32, bytes: &[u8]) -> bool {
        let fits = bytes.len() + HEAD <= CAPACITY - self.messages.len();
        if fits {
            let (channel, length) = (channel.to_be_bytes(), (bytes.len() as u16).to_be_bytes());
            for &byte in channel.iter().chain(&length).chain(bytes) {
                _ = self.messages.push_back(byte);
            }
        }
        fits
    }

    /// The channel and the length of the first message.
    fn first(&self) -> Option<(u32, u16)> {
        let head = self.messages.iter().take(HEAD);
        let head = head.fold(0, |head, &byte| head << 8 | u64::from(byte));
        (!self.messages.is_empty()).then_some(((head >> 16) as u32, head as u16))
    }

    /// Puts a question, whose [outcome](Self::outcome) is there at once if its channel has no handler.
    ///
    /// # Safety
    /// No other is being asked. Its bytes and its room stay valid and untouched until it has an outcome.
    pub unsafe fn ask(&mut self, question: Question) {
        let channel = usize::from(question.channel);
        self.asking = match self.offers[channel / 8] >> (channel % 8) & 1 {
            0 => Asking::Answered(NO_HANDLER),
            _ => Asking::Asked(question),
        };
    }

    /// Ends the question, if it has been answered or refused, and gives the result of `ocaml_vm_ask`.
    pub fn outcome(&mut self) -> Option<i32> {
        let Asking::Answered(outcome) = self.asking else {
            return None;
        };
        self.asking = Asking::Nobody;
        Some(outcome)
    }

    /// For the end of the program: drops the messages, and refuses this question and later ones.
    pub fn close(&mut self) {
        self.messages.clear();
        self.offers = [0; 32];
        if let Asking::Asked(_) | Asking::Taken(_) = self.asking {
            self.asking = Asking::Answered(NO_HANDLER);
        }
    }
}

pub trait Messages {
    /// Lends the mailbox, while no interrupt and no other thread can touch it.
    fn with_mailbox<R>(&mut self, f: impl FnOnce(&mut Mailbox) -> R) -> R;

    /// Has the thread that asks, if any, look for its outcome. It is called on the VM's thread, and
    /// before any question is accepted, so the board can note which thread must not ask.
    fn wake_asker(&mut self);
}

fn channel<B: Messages>(vm: &mut Vm<B>, (): ()) -> i32 {
    let first = vm.board.with_mailbox(|mailbox| mailbox.first());
    first.map_or(-1, |(channel, _)| channel as i32)
}

fn take<B: Messages>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let Some((_, length)) = vm.board.with_mailbox(|mailbox| mailbox.first()) else {
        return vm.string(b"");
    };
    let (message, memory) = (vm.alloc_string(length.into())?, vm.memory());
    // SAFETY: the string is new.
    let bytes = unsafe { memory.bytes_mut(message) };
    vm.board.with_mailbox(|mailbox| {
        for byte in [0; HEAD].iter_mut().chain(bytes) {
            *byte = mailbox.messages.pop_front().unwrap_or(0);
        }
    });
    Ok(message)
}

/// Starts or stops answering on a channel, and tells whether that is a change.
fn offer<B: Messages>(vm: &mut Vm<B>, channel: i32, is_offered: bool) -> bool {
    let channel = channel as u8;
    vm.board.wake_asker();
    let was_offered = vm.board.with_mailbox(|mailbox| {
        let (offers, bit) = (&mut mailbox.offers[usize::from(channel / 8)], channel % 8);
        let before = *offers;
        *offers = before & !(1 << bit) | u8::from(is_offered) << bit;
        if !is_offered && matches!(mailbox.asking, Asking::Asked(it) if it.channel == channel) {
            mailbox.asking = Asking::Answered(NO_HANDLER);
        }
        before >> bit & 1 != 0
    });
    vm.board.wake_asker();
    was_offered != is_offered
}

fn is_asked<B: Messages>(vm: &mut Vm<B>, channel: i32) -> bool {
    let asking = vm.board.with_mailbox(|mailbox| mailbox.asking);
    matches!(asking, Asking::Asked(question) if i32::from(question.channel) == channel)
}

fn question<B: Messages>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let Asking::Asked(question) = vm.board.with_mailbox(|mailbox| mailbox.asking) else {
        return vm.string(b"");
    };
    // SAFETY: the promise of `Mailbox::ask`.
    let text = vm.string(unsafe { view(question.bytes, question.length) })?;
    (vm.board).with_mailbox(|mailbox| mailbox.asking = Asking::Taken(question));
    Ok(text)
}

fn answer<B: Messages>(vm: &mut Vm<B>, answer: Value) {
    let Asking::Taken(question) = vm.board.with_mailbox(|mailbox| mailbox.asking) else {
        return;
    };
    let (bytes, mut outcome) = (vm.bytes(answer), ANSWER_TOO_LONG);
    if bytes.len() <= question.room {
        // SAFETY: the promise of `Mailbox::ask`.
        unsafe { (question.answer).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        outcome = bytes.len() as i32;
    }
    (vm.board).with_mailbox(|mailbox| mailbox.asking = Asking::Answered(outcome));
    vm.board.wake_asker();
}

/// Bytes from C, which may be `NULL` if there are none.
///
/// # Safety
/// As for [`core::slice::from_raw_parts`], unless the length is 0.
pub unsafe fn view<'a>(bytes: *const u8, length: usize) -> &'a [u8] {
    match length {
        0 => &[],
        // SAFETY: the caller's promise.
        _ => unsafe { core::slice::from_raw_parts(bytes, length) },
    }
}

pub const SERVICE: Service = Service::named("message").needs(&[&crate::event::SERVICE]);

ocaml_riot_vm::primitives! {
    for Messages, needs SERVICE;
    channel(Unit) -> Int, World = "riot_message_channel";
    take(Unit) -> String, World = "riot_message_take";
    offer(Int, Bool) -> Bool, World = "riot_message_offer";
    is_asked(Int) -> Bool, World = "riot_message_is_asked";
    question(Unit) -> String, World = "riot_message_question";
    answer(Read) -> Unit, World = "riot_message_answer";
}
