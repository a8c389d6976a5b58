//! A QEMU plugin that counts executed instructions and estimates their [cycles]. `testkit::count`
//! builds it and reads its report.
//!
//! It counts translation blocks, which run whole, and uses only calls that every version of the
//! plugin interface has. Arguments, with addresses in decimal:
//!
//! - `out=FILE`: where the report goes.
//! - `function=ADDRESS`: also time the calls of this function, with all that they call.
//! - `bytecode=FILE`: also follow an interpreter. The file lists the addresses of its opcodes, and a
//!   load from one of them marks the start of that instruction.
//!
//! Each line of the report is a word and numbers:
//! `machine ADDRESS EXECUTIONS CYCLES`, `function CALLS CYCLES LONGEST`, `bytecode FROM TO TIMES CYCLES`,
//! and `silence CYCLES`, which is the longest time between two semihosting calls.

mod cycles;

use std::cell::UnsafeCell;
use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt::Write;
use std::{fs, ptr, slice};

type Handle = *mut c_void;

const NO_REGISTERS: c_int = 0;
const READS_AND_WRITES: c_int = 3;

unsafe extern "C" {
    safe fn qemu_plugin_register_vcpu_tb_trans_cb(id: u64, callback: extern "C" fn(u64, Handle));
    safe fn qemu_plugin_register_atexit_cb(
        id: u64,
        callback: extern "C" fn(u64, Handle),
        data: Handle,
    );
    fn qemu_plugin_register_vcpu_tb_exec_cb(
        block: Handle,
        callback: extern "C" fn(c_uint, usize),
        flags: c_int,
        data: usize,
    );
    fn qemu_plugin_register_vcpu_mem_cb(
        instruction: Handle,
        callback: extern "C" fn(c_uint, u32, u64, Handle),
        flags: c_int,
        accesses: c_int,
        data: Handle,
    );
    fn qemu_plugin_tb_n_insns(block: Handle) -> usize;
    fn qemu_plugin_tb_get_insn(block: Handle, index: usize) -> Handle;
    fn qemu_plugin_insn_vaddr(instruction: Handle) -> u64;
    fn qemu_plugin_insn_size(instruction: Handle) -> usize;
    fn qemu_plugin_insn_disas(instruction: Handle) -> *mut c_char;
    fn free(text: *mut c_char);
}

/// QEMU 9 refuses version 1, and its predecessors refuse version 2.
#[unsafe(export_name = "qemu_plugin_version")]
static VERSION: c_int = if cfg!(qemu_9) { 2 } else { 1 };

#[derive(Default)]
struct Block {
    addresses: Vec<u64>,
    /// The cycles of each instruction, and their sum.
    prices: Vec<u64>,
    cycles: u64,
    end: u64,
    /// Whether it ends in a semihosting call.
    calls_host: bool,
    executions: u64,
    /// How often it was reached by a change of flow.
    refills: u64,
}

#[derive(Default)]
struct Function {
    address: u64,
    /// During a call, the address that it returns to and the instructions and cycles before it.
    running: Option<(u64, u64, u64)>,
    calls: u64,
    cycles: u64,
    longest: u64,
}

#[derive(Default)]
struct Bytecode {
    opcodes: HashSet<u64>,
    /// Bounds `opcodes`, to dismiss most accesses without hashing.
    range: std::ops::Range<u64>,
    /// The instruction under way, and the cycles before it.
    current: Option<(u64, u64)>,
    /// How often one instruction followed another, and what the first cost in all.
    steps: HashMap<(u64, u64), (u64, u64)>,
}

#[derive(Default)]
struct Counts {
    out: String,
    blocks: Vec<Block>,
    /// The address of each conditional load or store, and how many transfers it has made.
    transfers: Vec<(u64, u64)>,
    executed: u64,
    cycles: u64,
    /// The cycles up to the last semihosting call, and the most between two.
    last_host_call: Option<u64>,
    longest_silence: u64,
    /// The end of the last block. A call ends a block, so after one this is the return address.
    last_end: u64,
    function: Option<Function>,
    bytecode: Option<Bytecode>,
}

struct Global(UnsafeCell<Option<Counts>>);

// SAFETY: the guests have one CPU and one thread, so QEMU's calls never overlap.
unsafe impl Sync for Global {}

static COUNTS: Global = Global(UnsafeCell::new(None));

fn counts() -> &'static mut Counts {
    // SAFETY: calls never overlap, and each asks once.
    unsafe { &mut *COUNTS.0.get() }.get_or_insert_default()
}

extern "C" fn translated(_id: u64, handle: Handle) {
    let counts = counts();
    let (mut block, mut pipeline) = (Block::default(), cycles::Pipeline::default());
    // SAFETY: the handles are valid for as long as this callback runs, and a text until it is freed.
    unsafe {
        for index in 0..qemu_plugin_tb_n_insns(handle) {
            let instruction = qemu_plugin_tb_get_insn(handle, index);
            let address = qemu_plugin_insn_vaddr(instruction);
            block.addresses.push(address);
            let (bytes, text) = (
                qemu_plugin_insn_size(instruction),
                qemu_plugin_insn_disas(instruction),
            );
            let words = CStr::from_ptr(text).to_string_lossy().into_owned();
            free(text);
            let price = pipeline.price(&words, bytes);
            block.prices.push(price.cycles);
            if price.counts_transfers {
                let place = ptr::without_provenance_mut(counts.transfers.len());
                counts.transfers.push((address, 0));
                qemu_plugin_register_vcpu_mem_cb(
                    instruction,
                    transferred,
                    NO_REGISTERS,
                    READS_AND_WRITES,
                    place,
                );
            }
            block.calls_host = words.starts_with("bkpt");
            block.end = address + bytes as u64;
            if counts.bytecode.is_some() {
                qemu_plugin_register_vcpu_mem_cb(
                    instruction,
                    accessed,
                    NO_REGISTERS,
                    READS_AND_WRITES,
                    ptr::null_mut(),
                );
            }
        }
        qemu_plugin_register_vcpu_tb_exec_cb(handle, executed, NO_REGISTERS, counts.blocks.len());
    }
    block.cycles = block.prices.iter().sum();
    counts.blocks.push(block);
}

extern "C" fn executed(_cpu: c_uint, index: usize) {
    let counts = counts();
    let block = &mut counts.blocks[index];
    if let Some(function) = &mut counts.function {
        let start = block.addresses[0];
        match function.running {
            None if start == function.address => {
                function.running = Some((counts.last_end, counts.executed, counts.cycles));
                function.calls += 1;
            }
            Some((return_address, began, cycles)) if start == return_address => {
                function.running = None;
                function.cycles += counts.cycles - cycles;
                function.longest = function.longest.max(counts.executed - began);
            }
            _ => {}
        }
    }
    let refills = u64::from(block.addresses[0] != counts.last_end);
    block.refills += refills;
    counts.cycles += block.cycles + refills * cycles::REFILL;
    if block.calls_host
        && let Some(last) = counts.last_host_call.replace(counts.cycles)
    {
        counts.longest_silence = counts.longest_silence.max(counts.cycles - last);
    }
    block.executions += 1;
    counts.executed += block.addresses.len() as u64;
    counts.last_end = block.end;
}

extern "C" fn transferred(_cpu: c_uint, _kind: u32, _address: u64, place: Handle) {
    let counts = counts();
    counts.transfers[place.addr()].1 += 1;
    counts.cycles += 1;
}

extern "C" fn accessed(_cpu: c_uint, _kind: u32, address: u64, _data: Handle) {
    let counts = counts();
    if let Some(bytecode) = &mut counts.bytecode
        && bytecode.range.contains(&address)
        && bytecode.opcodes.contains(&address)
        && let Some((last, began)) = bytecode.current.replace((address, counts.cycles))
    {
        let (times, cost) = bytecode.steps.entry((last, address)).or_default();
        *times += 1;
        *cost += counts.cycles - began;
    }
}

extern "C" fn report(_id: u64, _data: Handle) {
    let counts = counts();
    let mut text = String::new();
    for block in &counts.blocks {
        let mut refill = block.refills * cycles::REFILL;
        for (address, price) in block.addresses.iter().zip(&block.prices) {
            let cycles = block.executions * price + std::mem::take(&mut refill);
            let _ = writeln!(text, "machine {address} {} {cycles}", block.executions);
        }
    }
    for (address, cycles) in &counts.transfers {
        let _ = writeln!(text, "machine {address} 0 {cycles}");
    }
    let _ = writeln!(text, "silence {}", counts.longest_silence);
    // A call that never seemed to return was a tail call, and the figures would be wrong.
    if let Some(Function {
        running: None,
        calls,
        cycles,
        longest,
        ..
    }) = counts.function
    {
        let _ = writeln!(text, "function {calls} {cycles} {longest}");
    }
    for ((from, to), (times, cost)) in counts.bytecode.iter().flat_map(|code| &code.steps) {
        let _ = writeln!(text, "bytecode {from} {to} {times} {cost}");
    }
    if let Err(cause) = fs::write(&counts.out, text) {
        eprintln!("cannot write {}: {cause}", counts.out);
    }
}

fn configure(counts: &mut Counts, argument: &CStr) -> Option<()> {
    match argument.to_str().ok()?.split_once('=')? {
        ("out", path) => counts.out = path.into(),
        ("function", address) => {
            counts.function = Some(Function {
                address: address.parse().ok()?,
                ..Function::default()
            });
        }
        ("bytecode", path) => {
            let text = fs::read_to_string(path).ok()?;
            let opcodes: HashSet<u64> = text
                .lines()
                .map(|line| line.parse().ok())
                .collect::<Option<_>>()?;
            let range = *opcodes.iter().min()?..opcodes.iter().max()? + 1;
            counts.bytecode = Some(Bytecode {
                opcodes,
                range,
                ..Bytecode::default()
            });
        }
        _ => return None,
    }
    Some(())
}

/// # Safety
/// `arguments` points to `count` C strings.
#[unsafe(no_mangle)]
unsafe extern "C" fn qemu_plugin_install(
    id: u64,
    _info: Handle,
    count: c_int,
    arguments: *const *const c_char,
) -> c_int {
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    qemu_plugin_register_atexit_cb(id, report, ptr::null_mut());
    // SAFETY: the caller's promise.
    let understood = count > 0
        && unsafe {
            let mut arguments = slice::from_raw_parts(arguments, count as usize).iter();
            arguments.all(|&argument| configure(counts(), CStr::from_ptr(argument)).is_some())
        };
    c_int::from(!understood)
}
