//! Code whose outcome depends on the arena: data that must be freed, and running out of room.
//!
//! The stock runtime has room for everything, so it shows what the program must print all the same.

use fastrand::Rng;
use ocaml_riot_image::MIN_ARENA_BYTES;

use super::{Generator, Type};

/// The arena in which a program is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arena {
    /// Far more than it needs.
    Roomy,
    /// Room for one `heavy ()` of `arena.ml` and 100 KB more, but not for two.
    Limited,
    /// So few bytes that it may run out anywhere.
    Tight(u32),
}

impl Arena {
    pub fn of_seed(seed: u64) -> Self {
        // Other numbers than those from which the program is made.
        let mut rng = Rng::with_seed(!seed);
        match rng.u8(..100) {
            0..14 => Self::Limited,
            // Small sizes are likelier, because most programs need little.
            14..24 => Self::Tight(MIN_ARENA_BYTES + 4 * (rng.u32(..256) >> rng.u32(..6))),
            _ => Self::Roomy,
        }
    }

    /// A size in which the program runs to its end.
    pub fn sufficient_bytes(self) -> u32 {
        match self {
            Self::Limited => 256 << 10,
            Self::Roomy | Self::Tight(_) => 4 << 20,
        }
    }
}

const EXHAUSTED: &str = "(Out_of_memory | Stack_overflow)";

/// Small values that come to hold more than half of the arena: how to make one, and how to fill
/// one called `h`. Each is read first, so that no field is dead.
const HOLDERS: [(&str, &str); 7] = [
    ("ref (bytes \"\")", "weigh !h; h := heavy ()"),
    ("ref []", "ignore (map weigh !h); h := heavy () :: !h"),
    (
        "[| bytes \"\"; bytes \"a\" |]",
        "weigh (get h 1); set h 1 (heavy ())",
    ),
    (
        "let r = ref (bytes \"\") in fun () -> weigh !r; r := heavy ()",
        "h ()",
    ),
    ("lazy (heavy ())", "weigh (Lazy.force h)"),
    (
        "let t = Hashtbl.create 1 in Hashtbl.add t 1 (bytes \"\"); t",
        "weigh (Hashtbl.find h 1); Hashtbl.replace h 1 (heavy ())",
    ),
    (
        "let q = Queue.create () in Queue.add (bytes \"\") q; q",
        "for _ = 1 to 300 do Queue.add (filled 1000) h; weigh (Queue.take h) done",
    ),
];

/// Like [`HOLDERS`], but they grow beyond the arena unless their first cell is dropped beforehand.
const SEQUENCES: [(&str, &str); 2] = [("stream ()", "walk 300 h"), ("chain ()", "extend 300 h")];

/// How to put a block around `h`, and how to get the contents out of a block called `h`.
const LAYERS: [(&str, &str); 7] = [
    ("Some h", "match h with Some h -> h | None -> raise Exit"),
    ("[h]", "match h with h :: _ -> h | [] -> raise Exit"),
    ("(3, h)", "snd h"),
    ("ref h", "!h"),
    ("[| h |]", "get h 0"),
    ("fun () -> h", "h ()"),
    ("lazy (id h)", "Lazy.force h"),
];

/// Mutable places: how to make one from `h`, read one called `root`, and replace its contents by `h`.
const ROOTS: [(&str, &str, &str); 5] = [
    ("ref h", "!root", "root := h"),
    ("[| h |]", "get root 0", "set root 0 h"),
    ("Atomic.make h", "Atomic.get root", "Atomic.set root h"),
    (
        "let r = ref h in ((fun () -> !r), fun h -> r := h)",
        "fst root ()",
        "snd root h",
    ),
    (
        "let q = Queue.create () in Queue.add h q; q",
        "Queue.peek root",
        "Queue.add h root; ignore (Queue.take root)",
    ),
];

impl Generator {
    /// The pattern of a handler for everything. It lets a full arena through if that can happen,
    /// because the stock runtime would not have taken that path.
    pub(super) fn any_exception(&self) -> &'static str {
        match self.features.arena {
            Arena::Roomy => "_",
            _ => "e when is_ordinary e",
        }
    }

    /// Two top-level items. The first makes some data. The second fills it, drops all of it but an
    /// `int`, and then needs the room.
    pub(super) fn dropped_data(&mut self) -> (String, String) {
        let is_sequence = self.chance(30);
        let (make, fill) = self.pick(if is_sequence {
            &SEQUENCES[..]
        } else {
            &HOLDERS
        });
        let (mut make, mut fill) = (format!("let h = {make} in "), fill.to_owned());
        for _ in 0..self.rng.u8(..3) {
            let (wrap, unwrap) = self.pick(&LAYERS);
            make += &format!("let h = {wrap} in ");
            fill = format!("let h = {unwrap} in {fill}");
        }
        make += "let h = (!sum, h) in ";
        let (root, read, write) = self.pick(&ROOTS);
        let (name, replace) = (self.fresh("root"), format!("({make}{write})"));
        // In tail position, even the stock machine does not keep `h` on its stack.
        let steps = if is_sequence || self.chance(50) {
            format!("{replace}; {fill}")
        } else {
            format!("({fill}); {replace}")
        };
        let rounds = self.rng.u8(1..=2);
        (
            format!("let {name} = {make}{root}\n"),
            format!(
                "let () = let root = {name} in for _ = 1 to {rounds} do let kept = fst ({read}) in \
                 id (fun () -> let h = snd ({read}) in {steps}) (); weigh (heavy ()); note kept done\n"
            ),
        )
    }

    /// A top-level item that evaluates an expression with ever more of a full arena free, so that it
    /// runs out at one allocation after another. The handler makes room and starts it again.
    ///
    /// Between the filling and the release, only the expression calls or allocates. It gets a name,
    /// because ocamlc builds a tuple that is matched directly only after it has left the handler.
    pub(super) fn recovery(&mut self) -> String {
        let ty = self.any_type();
        let body = self.repeatable(|this| this.guarded(&ty));
        let (result, step) = (self.fresh("g"), self.pick(&[4, 4, 12, 40]));
        let digest = self.protected(&Type::Int, |this| {
            this.digest(&format!("(!{result})"), &ty, 2)
        });
        format!(
            "let {result} : {} ref = ref {}\n\
             let () = for slack = 0 to 15 do \
             let before = !sum and tries = ref 2 and nothing = bytes \"\" in \
             if slack > 0 then spare := filled (slack * {step}); \
             for shift = 0 to 5 do \
             try for _ = 1 to 9 do ballast := create (32768 lsr (3 * shift)) :: !ballast done with {EXHAUSTED} -> () \
             done; \
             spare := nothing; \
             while !tries > 0 do sum := before; decr tries; match let v = {body} in v with \
             | v -> {result} := v; ballast := []; tries := 0 \
             | exception ({EXHAUSTED} as e) -> ballast := []; if !tries = 0 then raise e \
             done; \
             weigh !spare; ignore (map weigh !ballast); note {digest} done\n",
            ty.name(),
            self.simplest(&ty)
        )
    }

    /// Code that can be cut short and run again: of all that exists already, it changes only `sum`.
    fn repeatable(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        self.is_silent = true;
        let text = self.seeing(Self::is_constant, write);
        self.is_silent = false;
        text
    }
}
