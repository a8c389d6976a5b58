//! What the Stdlib needs from a board.

/// A standard output stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// The standard streams, the clock and entropy. Only the methods that a program reaches are linked.
pub trait System {
    /// Writes all of `bytes`. The VM buffers nothing; a board that does shows the bytes at the
    /// latest when the program flushes, sleeps, reads or ends.
    fn write(&mut self, stream: Stream, bytes: &[u8]);

    /// Shows what [`Self::write`] has held back.
    fn flush(&mut self) {}

    /// Waits for input and gives the number of bytes read, which is 0 only at its end.
    fn read(&mut self, buffer: &mut [u8]) -> usize;

    /// Microseconds since the start.
    fn uptime_us(&mut self) -> u64;

    /// 32 bits that differ between devices and between runs.
    fn entropy(&mut self) -> u32;
}
