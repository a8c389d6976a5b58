//! Runs the LALR automata that `ocamlyacc` writes.
//!
//! The automaton is a coroutine of `Parsing.yyparse`: it runs until it has a [`Request`], and is
//! called again with the answer. In between, its registers lie in the `parser_env` record.

use super::lexing::Table;
use super::sys::zero;
use crate::{Runtime, System, Value};

/// The fields of `Parsing.parse_tables`.
mod tables {
    pub const CONSTANT_TOKENS: u32 = 1;
    pub const BLOCK_TOKENS: u32 = 2;
    pub const RULE_SYMBOL: u32 = 3;
    pub const RULE_LENGTH: u32 = 4;
    pub const DEFAULT_RULE: u32 = 5;
    pub const DEFAULT_GOTO: u32 = 6;
    pub const SHIFTS: u32 = 7;
    pub const REDUCTIONS: u32 = 8;
    pub const GOTOS: u32 = 9;
    pub const LAST_ENTRY: u32 = 10;
    pub const ENTRIES: u32 = 11;
    pub const CHECK: u32 = 12;
}

/// The fields of `Parsing.parser_env`. The first four are parallel stacks.
mod env {
    pub const STATES: u32 = 0;
    pub const VALUES: u32 = 1;
    pub const STARTS: u32 = 2;
    pub const ENDS: u32 = 3;
    pub const CAPACITY: u32 = 4;
    pub const BASE: u32 = 5;
    /// The code of the token ahead, or -1.
    pub const TOKEN: u32 = 6;
    pub const TOKEN_VALUE: u32 = 7;
    pub const TOKEN_START: u32 = 8;
    pub const TOKEN_END: u32 = 9;
    pub const RULE_TOP: u32 = 10;
    pub const RULE_LENGTH: u32 = 11;
    pub const RULE: u32 = 12;
    pub const TOP: u32 = 13;
    pub const STATE: u32 = 14;
    /// How many tokens must be shifted before another error is reported.
    pub const QUIET: u32 = 15;
}

/// `Parsing.parser_output`.
enum Request {
    ReadToken,
    RaiseParseError,
    GrowForToken,
    GrowForRule,
    ComputeAction,
    ReportError,
}

const END_TOKEN: i32 = 0;
const ERROR_TOKEN: i32 = 256;
const QUIET_AFTER_ERROR: i32 = 3;

struct Parser<'a> {
    runtime: &'a mut Runtime,
    tables: Value,
    env: Value,
}

/// Each step gives the request that interrupts parsing, if there is one.
impl Parser<'_> {
    fn get(&self, field: u32) -> i32 {
        self.runtime.int(self.env, field)
    }

    fn set(&self, field: u32, number: i32) {
        self.runtime.set_int(self.env, field, number);
    }

    fn table(&self, field: u32, index: i32) -> i32 {
        Table::of(self.runtime.memory, self.tables, field).at(index)
    }

    fn stacked(&self, stack: u32, index: i32) -> Value {
        self.runtime
            .field(self.runtime.field(self.env, stack), index as u32)
    }

    #[inline(never)]
    fn set_top(&mut self, stack: u32, value: Value) {
        let (stack, top) = (self.runtime.field(self.env, stack), self.get(env::TOP));
        self.runtime.set_field(stack, top as u32, value);
    }

    /// An entry of one of the sparse matrices that share `ENTRIES`.
    #[inline(never)]
    fn entry(&self, matrix: u32, row: i32, column: i32) -> Option<i32> {
        let start = self.table(matrix, row);
        let index = start + column;
        let is_inside =
            start != 0 && (0..=self.runtime.int(self.tables, tables::LAST_ENTRY)).contains(&index);
        (is_inside && self.table(tables::CHECK, index) == column)
            .then(|| self.table(tables::ENTRIES, index))
    }

    fn advance(&mut self) -> Option<Request> {
        let (state, token) = (self.get(env::STATE), self.get(env::TOKEN));
        let default_rule = self.table(tables::DEFAULT_RULE, state);
        if default_rule != 0 {
            self.reduce(default_rule)
        } else if token < 0 {
            Some(Request::ReadToken)
        } else if let Some(target) = self.entry(tables::SHIFTS, state, token) {
            self.set(env::TOKEN, -1);
            self.set(env::QUIET, (self.get(env::QUIET) - 1).max(0));
            self.shift(target)
        } else if let Some(rule) = self.entry(tables::REDUCTIONS, state, token) {
            self.reduce(rule)
        } else if self.get(env::QUIET) == 0 {
            Some(Request::ReportError)
        } else {
            self.recover()
        }
    }

    fn accept_token(&mut self, token: Value) -> Option<Request> {
        let (codes, constructor, value) = if token.is_int() {
            (tables::CONSTANT_TOKENS, token.as_int() as u32, Value::UNIT)
        } else {
            (
                tables::BLOCK_TOKENS,
                self.runtime.tag(token).into(),
                self.runtime.field(token, 0),
            )
        };
        self.set(
            env::TOKEN,
            self.runtime
                .int(self.runtime.field(self.tables, codes), constructor),
        );
        self.runtime.set_field(self.env, env::TOKEN_VALUE, value);
        None
    }

    /// Moves to a state at a new top of the stacks, and tells whether they reach that far.
    fn enter(&self, state: i32, top: i32) -> bool {
        self.set(env::STATE, state);
        self.set(env::TOP, top);
        top < self.get(env::CAPACITY)
    }

    fn shift(&mut self, state: i32) -> Option<Request> {
        if self.enter(state, self.get(env::TOP) + 1) {
            self.push_token()
        } else {
            Some(Request::GrowForToken)
        }
    }

    fn push_token(&mut self) -> Option<Request> {
        for (stack, field) in [
            (env::STATES, env::STATE),
            (env::VALUES, env::TOKEN_VALUE),
            (env::STARTS, env::TOKEN_START),
            (env::ENDS, env::TOKEN_END),
        ] {
            self.set_top(stack, self.runtime.field(self.env, field));
        }
        None
    }

    fn reduce(&mut self, rule: i32) -> Option<Request> {
        let (top, length) = (self.get(env::TOP), self.table(tables::RULE_LENGTH, rule));
        self.set(env::RULE_TOP, top);
        self.set(env::RULE_LENGTH, length);
        self.set(env::RULE, rule);
        let symbol = self.table(tables::RULE_SYMBOL, rule);
        let uncovered = self.stacked(env::STATES, top - length).as_int();
        let state = self.entry(tables::GOTOS, symbol, uncovered);
        let state = state.unwrap_or_else(|| self.table(tables::DEFAULT_GOTO, symbol));
        Some(if self.enter(state, top - length + 1) {
            Request::ComputeAction
        } else {
            Request::GrowForRule
        })
    }

    fn push_result(&mut self, value: Value) -> Option<Request> {
        let end = self.stacked(env::ENDS, self.get(env::RULE_TOP));
        self.set_top(env::STATES, Value::int(self.get(env::STATE)));
        self.set_top(env::VALUES, value);
        self.set_top(env::ENDS, end);
        if self.get(env::TOP) > self.get(env::RULE_TOP) {
            // An empty rule starts where it ends.
            self.set_top(env::STARTS, end);
        }
        None
    }

    /// Unwinds to a state that takes `error`. If that has just been done, drops a token instead.
    fn recover(&mut self) -> Option<Request> {
        if self.get(env::QUIET) == QUIET_AFTER_ERROR {
            if self.get(env::TOKEN) == END_TOKEN {
                return Some(Request::RaiseParseError);
            }
            self.set(env::TOKEN, -1);
            return None;
        }
        self.set(env::QUIET, QUIET_AFTER_ERROR);
        loop {
            let top = self.get(env::TOP);
            if let Some(target) = self.entry(
                tables::SHIFTS,
                self.stacked(env::STATES, top).as_int(),
                ERROR_TOKEN,
            ) {
                return self.shift(target);
            }
            if top <= self.get(env::BASE) {
                return Some(Request::RaiseParseError);
            }
            self.set(env::TOP, top - 1);
        }
    }
}

/// `answer` is a constructor of `Parsing.parser_input`: 0 to start, or else for a [`Request`].
fn resume(runtime: &mut Runtime, tables: Value, env: Value, answer: i32, value: Value) -> i32 {
    let mut parser = Parser {
        runtime,
        tables,
        env,
    };
    let mut request = match answer {
        0 => {
            parser.set(env::STATE, 0);
            parser.set(env::QUIET, 0);
            None
        }
        1 => parser.accept_token(value),
        2 => parser.push_token(),
        3 => Some(Request::ComputeAction),
        4 => parser.push_result(value),
        _ => parser.recover(),
    };
    loop {
        match request {
            Some(request) => return request as i32,
            None => request = parser.advance(),
        }
    }
}

crate::primitives! {
    for System;
    resume(Inspect, Escape, Int, Escape) -> Int, Local = "caml_parse_engine";
    zero(Unit) -> Int, Pure = "caml_set_parser_trace";
}
