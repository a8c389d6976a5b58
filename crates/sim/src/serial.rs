//! The console as a serial line to another process, with the link for updates on it.
//!
//! The line is looked at by a deadline, so that it is served whatever the program does.

use std::fs::File;
use std::io::{Read, Write};

use ocaml_riot_bindings::board::watchdog::Watchdog;
use ocaml_riot_bindings::restart::reset::Reason;
use ocaml_riot_bindings::update::LINK_PATIENCE_MS;
use ocaml_riot_update::link::{Frame, Receiver};
use ocaml_riot_update::requests::{Next, Server};

use crate::chip::Deadline;
use crate::script::BYTE_TIME;
use crate::world::{Time, World};

const SERIAL: &str = "serial";
const GLANCE: Time = 2000;

pub(crate) struct Serial {
    line: File,
    receiver: Receiver,
    server: Server,
    /// Until then, a host may be about to send its next request.
    busy_until: Time,
}

impl Serial {
    pub fn new(line: File) -> Self {
        Self {
            line,
            receiver: Receiver::NEW,
            server: Server::NEW,
            busy_until: 0,
        }
    }
}

impl World<'_> {
    /// Starts listening, after a reset.
    pub fn boot_serial(&mut self) {
        self.serial = self.serial.take().map(|serial| Serial::new(serial.line));
        if self.serial.is_some() {
            self.glance_later();
        }
    }

    fn glance_later(&mut self) {
        let deadline = Deadline {
            at: self.now + GLANCE,
            action: |world| {
                world.take_serial_input();
                world.glance_later();
            },
        };
        self.chip.deadlines.insert(SERIAL, deadline);
    }

    /// Tells whether the console is a serial line. What nobody reads there is lost.
    pub fn send_serial(&mut self, bytes: &[u8]) -> bool {
        let Some(serial) = &mut self.serial else {
            return false;
        };
        _ = serial.line.write_all(bytes);
        self.pass(bytes.len() as Time * BYTE_TIME);
        true
    }

    fn take_serial_input(&mut self) {
        let mut byte = [0];
        while let Some(serial) = &mut self.serial
            && serial.line.read(&mut byte).is_ok_and(|count| count == 1)
        {
            let (text, frame) = (serial.receiver.take(byte[0]), serial.receiver.collect());
            text.for_each(|byte| self.type_byte(byte));
            frame.inspect(|frame| self.serve(frame));
        }
        // The host may be about to mend a program that hangs.
        if (self.serial.as_ref()).is_some_and(|serial| serial.busy_until > self.now) {
            (&mut *self).kick_watchdog();
        }
    }

    /// The flash takes no time here, since the program would have to run meanwhile.
    fn serve(&mut self, frame: &Frame) {
        let (Some(request), Some(serial)) = (frame.message(), &mut self.serial) else {
            return;
        };
        serial.busy_until = self.now + Time::from(LINK_PATIENCE_MS) * 1000;
        let (mut server, mut answer) = (std::mem::replace(&mut serial.server, Server::NEW), vec![]);
        let out = &mut |byte| answer.push(byte);
        let (next, _) = self.use_slots(|updater, chip| server.serve(updater, chip, &request, out));
        if let Some(serial) = &mut self.serial {
            serial.server = server;
            _ = serial.line.write_all(&answer);
        }
        if next == Next::Restart {
            self.reset(Reason::Push, format_args!("the host resets the board"));
        }
    }

    /// Lets a transfer finish.
    pub fn await_quiet_link(&mut self) {
        while (self.serial.as_ref()).is_some_and(|serial| {
            // It looks at least once, or a program that does nothing but reboot could not be replaced.
            serial.busy_until.max(self.chip.booted + 2 * GLANCE) > self.now
        }) {
            self.pass(GLANCE);
        }
    }
}
