use super::*;

/// A marshalled value with this body.
fn value(body: &[u8]) -> Vec<u8> {
    let len = (body.len() as u32).to_be_bytes();
    [&[0x84, 0x95, 0xa6, 0xbe], &len[..], &[0; 12], body].concat()
}

/// An executable whose globals are twelve zeros and then `literal`.
fn file(format: &str, code: &[i32], literal: &[u8]) -> Vec<u8> {
    let data = [&[0x08, 0, 0, 13 << 2, 0], &[0x40; 12][..], literal].concat();
    let sections = [
        (
            "CODE",
            code.iter().flat_map(|word| word.to_le_bytes()).collect(),
        ),
        ("PRIM", b"caml_hash\0".to_vec()),
        ("DATA", value(&data)),
        ("SYMB", value(b"\xa0\x4d\xd0\x40\x92\x24Main\x4c\x40\x41")),
    ];
    let mut bytes = b"#!/usr/bin/ocamlrun\n".to_vec();
    bytes.extend(sections.iter().flat_map(|(_, body)| body));
    for (name, body) in &sections {
        bytes.extend(name.bytes().chain((body.len() as u32).to_be_bytes()));
    }
    [&bytes[..], &[0, 0, 0, 4], b"Caml1999X", format.as_bytes()].concat()
}

const STOP: i32 = 143;
const UNIT: &[u8] = &[0x40];

fn message(bytes: &[u8]) -> String {
    executable(bytes).unwrap_err().to_string()
}

#[test]
fn combined_instructions_are_split_and_targets_made_absolute() {
    let program = executable(&file("030", &[56, 12, 3, 133, 7, -5, STOP], UNIT)).unwrap();
    let branch = Instr::BranchCompare {
        comparison: Comparison::Lt,
        constant: 7,
        target: 0,
    };
    let expected = [
        (0, Instr::Push),
        (0, Instr::GetGlobal(12)),
        (0, Instr::GetField(3)),
        (3, branch),
        (6, Instr::Stop),
    ];
    assert_eq!(program.code, expected);
    assert_eq!(program.version.to_string(), "4.13");
    assert_eq!(program.global_names[12].as_deref(), Some("Main"));
    assert_eq!(program.primitives, ["caml_hash"]);
}

#[test]
fn sharing_skips_empty_blocks() {
    let program = executable(&file("036", &[STOP], b"\xb0\x21a\x80\x04\x01")).unwrap();
    let fields = [2, 3, 2].map(Item::Datum).to_vec();
    assert_eq!(program.globals[12], Item::Datum(1));
    assert_eq!(program.data[1], Datum::Block { tag: 0, fields });
    assert_eq!(program.data[2], Datum::String(b"a".to_vec()));
}

#[test]
fn a_deep_literal_needs_no_stack() {
    let list = [&b"\xa0\x41".repeat(500_000)[..], UNIT].concat();
    assert_eq!(
        executable(&file("035", &[STOP], &list)).unwrap().data.len(),
        500_001
    );
}

#[test]
fn other_files_are_identified() {
    let whole = file("030", &[STOP], UNIT);
    let cases: [(&[u8], Error); 7] = [
        (b"", Error::Empty),
        (b"let () = ()", Error::Foreign),
        (b"\x7fELF\x02\x01", Error::Native),
        (b"Caml1999O030", Error::NotLinked),
        (&whole[..whole.len() - 1], Error::Truncated),
        (&file("028", &[STOP], UNIT), Error::TooOld { format: 28 }),
        (&file("037", &[STOP], UNIT), Error::TooNew { format: 37 }),
    ];
    for (bytes, error) in cases {
        assert_eq!(executable(bytes).unwrap_err(), error);
    }
}

#[test]
fn damage_is_named() {
    let code = |code| message(&file("030", code, UNIT));
    assert!(code(&[84, 0, STOP]).contains("word 0 jumps to where no instruction starts"));
    assert!(code(&[53, 13, STOP]).contains("a global that does not exist"));
    assert!(code(&[93, 1, STOP]).contains("a primitive that does not exist"));
    assert!(code(&[149, STOP]).contains("belongs to OCaml 5"));
    assert!(code(&[87, -1, STOP]).contains("runs past the end"));
    let literal = |literal| message(&file("030", &[STOP], literal));
    assert!(literal(b"\x08\xff\xff\xfc\x00").contains("DATA section, a value ends early"));
    assert!(literal(b"\x04\x09").contains("an object that does not exist"));
}
