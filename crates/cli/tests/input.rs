//! Lines and bytes, read from one port in any order, are those of a model.

mod common;

use std::collections::VecDeque;
use std::fmt::Write;

use common::{Home, transcript};

/// Every 100 ms, makes the reads of one of the words: see [`Model::read`].
const PROGRAM: &str = r#"
let show = function Ok text -> Printf.printf "<%s>" (String.escaped text) | Error `Timeout -> print_char '-'
let briefly handler = Riot.Timer.sleep_ms 1; Riot.Event.cancel handler

let read = function
  | 'l' -> show (Port.read_line ())
  | 'L' -> briefly (Port.on_line (fun line -> show (Ok line)))
  | 'B' -> briefly (Port.on_input (fun text -> print_string (String.escaped text)))
  | digit ->
    let len = Char.code digit - Char.code '0' and buffer = Bytes.create 10 in
    show (Result.map (Bytes.sub_string buffer 1) (Port.read buffer ~pos:1 ~len))

let () =
  let period = Riot.Timer.period ~ms:100 in
  List.iter (fun word -> Riot.Timer.wait period; String.iter read word; print_newline ()) Words.all
"#;

#[derive(Default)]
struct Model {
    unread: VecDeque<u8>,
    /// The last line ended with a CR, and nothing has come since.
    awaits_lf: bool,
}

impl Model {
    fn receive(&mut self, byte: u8) {
        if !(std::mem::take(&mut self.awaits_lf) && byte == b'\n') {
            self.unread.push_back(byte);
        }
    }

    fn bytes(&mut self, count: usize) -> String {
        let bytes: Vec<_> = self.unread.drain(..count.min(self.unread.len())).collect();
        bytes.escape_ascii().to_string()
    }

    fn line(&mut self) -> Option<String> {
        let end = self.unread.iter().position(|byte| b"\r\n".contains(byte));
        if end.unwrap_or(self.unread.len()) > 1024 {
            return Some(format!("<{}>", self.bytes(1024)));
        }
        let line = self.bytes(end?);
        self.awaits_lf = self.unread.pop_front() == Some(b'\r');
        std::mem::take(&mut self.unread)
            .into_iter()
            .for_each(|byte| self.receive(byte));
        Some(format!("<{line}>"))
    }

    /// `l` is a line, a digit up to so many bytes, and `L` and `B` a handler of lines or bytes.
    fn read(&mut self, kind: char) -> String {
        match kind {
            'l' => self.line().unwrap_or("-".into()),
            'L' => std::iter::from_fn(|| self.line()).collect(),
            'B' => self.bytes(usize::MAX),
            '1'..='9' if self.unread.is_empty() => "-".into(),
            _ => format!("<{}>", self.bytes(kind as usize - '0' as usize)),
        }
    }
}

fn check(port: &str, cue: &str) {
    let (mut random, mut model) = (fastrand::Rng::with_seed(16), Model::default());
    let (mut script, mut words, mut expected) = (String::new(), String::new(), String::new());
    for round in 0..2000 {
        // Now and then a line grows beyond the longest.
        let is_long = round % 200 >= 175;
        let (alphabet, count, kinds): (&[u8], _, _) = match is_long {
            true => (b"abcdefgh", 60, "lL"),
            false => (b"abcd\r\r\n\n", random.usize(..7), "lllLB01239"),
        };
        let bytes: Vec<_> = (0..count)
            .map(|_| *random.choice(alphabet).unwrap())
            .collect();
        if count > 0 {
            writeln!(
                script,
                "at {}ms {cue} \"{}\"",
                100 * round + 50,
                bytes.escape_ascii()
            )
            .unwrap();
        }
        bytes.into_iter().for_each(|byte| model.receive(byte));
        let word: String = (0..random.usize(1..5))
            .map(|_| kinds.as_bytes()[random.usize(..kinds.len())] as char)
            .collect();
        expected.extend(word.chars().map(|kind| model.read(kind)));
        expected.push('\n');
        write!(words, "{word:?};").unwrap();
    }
    let words = format!("let all = [{words}]");
    let home = Home::with(&[
        ("main.ml", PROGRAM),
        ("port.ml", port),
        ("words.ml", &words),
        ("board.sim", &script),
    ]);
    let actual = transcript(home.command("run --quiet . --script board.sim"));
    for (round, lines) in actual.lines().zip(expected.lines()).enumerate() {
        assert_eq!(lines.0, lines.1, "round {round}");
    }
    assert_eq!(actual, expected + "exit 0\n");
}

#[test]
fn console() {
    let port = "include Riot.Console
        let read = read ~timeout_ms:0
        let read_line = read_line ~timeout_ms:0";
    check(port, "stdin");
}

#[test]
fn uart() {
    let port = "open Riot.Uart
        let port = open_ ~baud:115200 1
        let read = read ~timeout_ms:0 port
        let read_line () = read_line ~timeout_ms:0 port
        let on_line = on_line port
        let on_input = on_input port";
    check(port, "uart 1");
}

#[test]
fn the_stdlib_and_the_console_share_the_hosts_input() {
    let program = r#"
        let console () = Result.get_ok (Riot.Console.read_line ())
        let () = List.iter (fun read -> Printf.printf "%S" (read ())) [read_line; console; read_line; console]"#;
    let home = Home::with(&[("main.ml", program)]);
    for end in ["\n", "\r", "\r\n"] {
        let input = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&input, ["a", "b", "c", "d", ""].join(end)).unwrap();
        let mut run = home.command("run --quiet .");
        run.stdin(input.reopen().unwrap());
        assert_eq!(transcript(run), "\"a\"\"b\"\"c\"\"d\"exit 0\n");
    }
}
