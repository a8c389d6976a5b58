//! The firmware's start-up, streams and fault handler, with hand-written Rust in the VM's place.

use std::process::Output;
use std::time::Duration;

use ocaml_riot::elf::Elf;
use testkit::count::{self, Calls, Follow};
use testkit::firmware::{Cpu, Job, Linker, Untrimmed};
use testkit::qemu;

const LIMIT: Duration = Duration::from_secs(60);

fn run(cpu: Cpu, body: &str, input: &str) -> Output {
    let source = format!(
        "use core::hint::black_box;
         use ocaml_riot_vm::{{Stream, System}};
         pub unsafe fn run(mut board: Board) -> i32 {{ {body} }}"
    );
    let elf = tempfile::NamedTempFile::new().unwrap();
    Linker::new(cpu)
        .unwrap()
        .build_source(&source, elf.path())
        .unwrap();
    qemu::run(&mut qemu::command(cpu, elf.path()), input.as_bytes(), LIMIT).unwrap()
}

#[test]
fn has_its_data_the_standard_streams_and_an_exit_status() {
    let body = "static mut GREETING: [u8; 6] = *b\"hello \";
        static mut BUFFER: [u8; 64] = [0; 64];
        let buffer = unsafe { &mut *black_box(&raw mut BUFFER) };
        board.write(Stream::Output, unsafe { &*black_box(&raw mut GREETING) });
        let count = board.read(buffer);
        buffer.copy_within(..count, black_box(1));
        buffer.copy_within(black_box(4)..count + 1, 0);
        board.write(Stream::Output, &buffer[..count + 2]);
        board.write(Stream::Error, b\"warning\");
        (black_box(1.5) * 28.0) as i32 + board.read(buffer) as i32";
    for cpu in Cpu::ALL {
        let output = run(cpu, body, "to the whole world");
        assert_eq!(output.stdout, b"hello the whole worldorld\0", "{cpu}");
        assert_eq!(output.stderr, b"warning", "{cpu}");
        assert_eq!(output.status.code(), Some(42), "{cpu}");
    }
}

#[test]
fn a_fault_ends_the_run_with_a_message() {
    let wild_call = "unsafe { core::mem::transmute::<usize, fn() -> i32>(0xe800_0000)() }";
    let overflow = "fn deep() -> i32 { black_box(&[black_box(1); 16])[3] + black_box(deep as fn() -> i32)() } deep()";
    let faults = Cpu::ALL.map(|cpu| (cpu, wild_call));
    for (cpu, body) in faults.into_iter().chain([(Cpu::CortexM4, overflow)]) {
        let output = run(cpu, body, "");
        assert_eq!(output.stderr, b"hard fault\n", "{cpu}");
        assert_eq!(output.status.code(), Some(qemu::FAULT), "{cpu}");
    }
}

#[test]
fn untrimmed_firmware_gets_its_job() {
    let source = "use ocaml_riot_vm::{Stream, System};
        pub unsafe fn run(mut board: Board, image: *const u8, ram: *mut u32, arena: u32, stress: bool) -> i32 {
            unsafe { ram.byte_add(arena as usize).write_volatile(1) };
            board.write(Stream::Output, unsafe { core::slice::from_raw_parts(image, 5) });
            (arena >> 20) as i32 + i32::from(stress)
        }";
    for cpu in Cpu::ALL {
        let firmware = Untrimmed::from_source(&Linker::new(cpu).unwrap(), source).unwrap();
        let job = Job {
            input: b"",
            memory: Untrimmed::MAX_MEMORY,
            stress: true,
            limit: LIMIT,
        };
        let output = firmware.run(|_, _| b"image".into(), &job).unwrap();
        assert_eq!(output.stdout, b"image", "{cpu}");
        assert_eq!(output.status.code(), Some(15), "{cpu}");
    }
}

include!("device/arithmetic.rs");

#[test]
fn software_doubles_round_like_hardware() {
    let body = include_str!("device/arithmetic.rs").to_owned()
        + "arithmetic(|row| board.write(Stream::Output, row.map(u64::to_le_bytes).as_flattened())); 0";
    for cpu in Cpu::ALL {
        let output = run(cpu, &body, "").stdout;
        let mut words = output
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word));
        arithmetic(|expected| {
            let found: Vec<_> = words.by_ref().take(expected.len()).collect();
            assert!(
                found == expected,
                "{cpu} gives {found:x?} for {expected:x?}"
            );
        });
    }
}

#[test]
fn copies_and_fills_at_every_alignment_and_overlap() {
    let body = "let mut wrong = 0;
        for case in 0..32 * 32 * 80 {
            let (from, to, count) = black_box((case % 32, case / 32 % 32, case / 1024));
            let mut bytes: [u8; 112] = core::array::from_fn(|index| index as u8);
            let check = |bytes: &[u8], inside: &dyn Fn(usize) -> usize| {
                let expected = |i| if (to..to + count).contains(&i) { inside(i) } else { i };
                i32::from((0..112).any(|i| usize::from(black_box(bytes)[i]) != expected(i)))
            };
            bytes.copy_within(from..from + count, to);
            wrong |= check(&bytes, &|i| i - to + from);
            bytes[to..to + count].fill(200);
            wrong |= check(&bytes, &|_| 200) << 1;
        }
        wrong";
    for cpu in [Cpu::CortexM4, Cpu::CortexM0] {
        assert_eq!(run(cpu, body, "").status.code(), Some(0), "{cpu}");
    }
}

#[test]
fn counts_instructions_and_calls_exactly() {
    let source = "#[unsafe(naked)] extern \"C\" fn spin(times: u32) {
            core::arch::naked_asm!(\"2: subs r0, #1\", \"bne 2b\", \"bx lr\")
        }
        pub unsafe fn run(mut board: Board) -> i32 {
            let mut times = [0];
            ocaml_riot_vm::System::read(&mut board, &mut times);
            spin(5);
            spin(times[0].into());
            0
        }";
    let (cpu, elf) = (Cpu::CortexM4, tempfile::NamedTempFile::new().unwrap());
    Linker::new(cpu)
        .unwrap()
        .build_source(source, elf.path())
        .unwrap();
    let spin = Elf::read(elf.path())
        .unwrap()
        .named("::spin")
        .unwrap()
        .addresses
        .start;
    let follow = Follow {
        function: Some(spin),
        bytecode: &[],
    };
    let [few, many] = [10, 110]
        .map(|times| count::run(qemu::command(cpu, elf.path()), &[times], follow).unwrap());
    assert_eq!(many.total() - few.total(), 200);
    assert_eq!(
        many.calls,
        Some(Calls {
            count: 2,
            // A turn of the loop is 4 cycles, as the branch refills the pipeline, and so does the call.
            cycles: 21 + 441,
            longest: 221
        })
    );
}
