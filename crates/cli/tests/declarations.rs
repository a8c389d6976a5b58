//! What OCaml, Rust and C each declare of the bindings must agree. No compiler sees both sides,
//! and none compiles `src/` outside a RIOT build, so these tests read the sources.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ocaml_riot_vm::{Primitive, Returns, Service, Use, service};
use testkit::root;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

/// The text of every file in and below `folder`.
fn texts(folder: &Path) -> Vec<String> {
    let paths = testkit::files(folder).unwrap().into_iter();
    let paths = paths.filter(|path| !path.ends_with("_build"));
    paths
        .flat_map(|path| {
            if path.is_dir() {
                texts(&path)
            } else {
                vec![read(path)]
            }
        })
        .collect()
}

fn rows() -> impl Iterator<Item = &'static Primitive> {
    ocaml_riot_vm::prims::table().chain(ocaml_riot_bindings::table())
}

/// The name and the types, the result's last, of each of the library's externals.
fn externals() -> Vec<(String, Vec<String>)> {
    let mut externals = Vec::new();
    for text in texts(&root().join("ocaml-lib")) {
        for declaration in format!("\n{text}").split("\nexternal ").skip(1) {
            // A shim has its signature in its name, and no row.
            if declaration.lines().next().unwrap().contains("C1 ") {
                continue;
            }
            let (signature, rest) = declaration.split_once('"').unwrap();
            let name = rest.split_once('"').unwrap().0;
            let mut signature = signature.split_once(':').unwrap().1.replace('=', "");
            while let Some(start) = signature.rfind('(') {
                let end = start + signature[start..].find(')').unwrap();
                signature.replace_range(start..=end, "parenthesised");
            }
            let unlabelled = |part: &str| part.rsplit(':').next().unwrap().trim().to_owned();
            externals.push((
                name.to_owned(),
                signature.split("->").map(unlabelled).collect(),
            ));
        }
    }
    // These become operations, and have no row.
    externals.retain(|(name, _)| !name.starts_with('%') && !name.starts_with("caml_float32_"));
    externals
}

/// A type that the library defines may be an int or a block. The built-in ones must match exactly.
fn can_pass(ocaml: &str, usage: Use) -> bool {
    match ocaml {
        "unit" => usage == Use::Unit,
        "bool" => usage == Use::Bool,
        "int" | "char" => usage == Use::Int,
        "float" => usage == Use::Float,
        "int32" => usage == Use::Int32,
        "int64" => usage == Use::Int64,
        "string" => usage == Use::Read,
        "bytes" => matches!(usage, Use::Read | Use::Write),
        _ => matches!(
            usage,
            Use::Int | Use::Single | Use::Read | Use::Inspect | Use::Update | Use::Escape
        ),
    }
}

fn can_return(ocaml: &str, returns: Returns) -> bool {
    match ocaml {
        "unit" => matches!(returns, Returns::Unit | Returns::Never),
        "bool" => returns == Returns::Bool,
        "int" | "char" => returns == Returns::Int,
        "float" => returns == Returns::Float,
        "int32" => returns == Returns::Int32,
        "int64" => returns == Returns::Int64,
        "string" | "bytes" => returns == Returns::String,
        "'a" => returns == Returns::Never,
        _ => matches!(
            returns,
            Returns::Int | Returns::Single | Returns::String | Returns::Any
        ),
    }
}

#[test]
fn each_external_fits_its_row() {
    for (name, types) in externals() {
        let (result, arguments) = types.split_last().unwrap();
        let fits = |row: &Primitive| {
            row.names.contains(&&*name)
                && row.arguments.len() == arguments.len()
                && (arguments.iter().zip(row.arguments)).all(|(it, &usage)| can_pass(it, usage))
                && can_return(result, row.returns)
        };
        assert!(rows().any(fits), "no row fits {name} : {types:?}");
    }
}

#[test]
fn each_row_of_a_binding_has_an_external() {
    let externals = externals();
    let is_of_another_library = |name: &&&str| name.contains("unix_") || name.contains("ptime_");
    let names = ocaml_riot_bindings::table().flat_map(|row| row.names);
    for name in names.filter(|name| !is_of_another_library(name)) {
        assert!(externals.iter().any(|(it, _)| it == name), "{name}");
    }
}

/// The names in the list that `start` opens and `end` closes, as `pullup` for `Pull_up` or `PullUp`.
fn names(path: &str, start: &str, end: &str, separator: char) -> Vec<String> {
    let text = read(path);
    let (_, list) = text
        .split_once(start)
        .unwrap_or_else(|| panic!("no {start} in {path}"));
    let lines = list.split(end).next().unwrap().lines();
    let list: String = lines
        .filter(|line| !line.trim().starts_with(['/', '#']))
        .collect();
    let name = |item: &str| {
        let item = item
            .rsplit("::")
            .next()
            .unwrap()
            .trim_start_matches([' ', '\\']);
        let letters = item
            .chars()
            .take_while(|&it| it.is_alphanumeric() || it == '_');
        letters
            .filter(|&it| it != '_')
            .collect::<String>()
            .to_lowercase()
    };
    list.split(separator)
        .map(name)
        .filter(|name| !name.is_empty())
        .collect()
}

fn constructors(module: &str, name: &str) -> Vec<String> {
    let (path, start) = (
        format!("ocaml-lib/riot_{module}.ml"),
        format!("type {name} ="),
    );
    let is_long = read(&path).contains(&format!("{start}\n"));
    names(&path, &start, if is_long { "\n\n" } else { "\n" }, '|')
}

/// The variants of an enum of the bindings. One that starts at 1 leaves 0 to OCaml's `success`.
fn variants(file: &str, name: &str, success: Option<&str>) -> Vec<String> {
    let (path, start) = (
        format!("crates/bindings/src/{file}.rs"),
        format!("enum {name} {{"),
    );
    let text = read(&path);
    let body = text
        .split(&start)
        .nth(1)
        .unwrap()
        .split('}')
        .next()
        .unwrap();
    let numbers: Vec<_> = body.split(" = ").skip(1).map(|it| &it[..2]).collect();
    assert_eq!(numbers, Vec::from_iter(success.map(|_| "1,")), "{name}");
    let variants = names(&path, &start, "}", ',');
    success
        .map(String::from)
        .into_iter()
        .chain(variants)
        .collect()
}

#[test]
fn constructors_have_the_order_of_their_variants() {
    for (module, ocaml, file, rust, success) in [
        ("handle", "status", "claims", "Refusal", Some("opened")),
        ("gpio", "mode", "gpio", "Mode", None),
        ("tls", "status", "tls", "Status", None),
        ("tls", "side", "tls", "Side", None),
        ("i2c", "outcome", "i2c", "Outcome", None),
        ("uart", "parity_bit", "uart", "Parity", None),
        ("udp", "outcome", "network/mod", "Unsent", Some("sent")),
        (
            "coap_message",
            "outcome",
            "network/mod",
            "Unsent",
            Some("sent"),
        ),
        ("tcp", "condition", "network/tcp", "Condition", None),
        ("board", "cause", "restart", "Reason", None),
        (
            "update",
            "standing",
            "../../update/src/slots",
            "State",
            None,
        ),
        (
            "update",
            "status",
            "../../update/src/refusal",
            "Refusal",
            Some("accepted"),
        ),
        ("coap_message", "kind", "network/station", "Kind", None),
    ] {
        assert_eq!(constructors(module, ocaml), variants(file, rust, success));
    }
    assert_eq!(
        names("pkg/ocaml_vm/network.h", "enum {", "}", ','),
        variants("network/tcp", "Condition", None)
    );
    assert_eq!(
        names("ocaml-lib/riot_coap.ml", "type dropped = {", "}", ';'),
        variants("network/station", "Cause", None)
    );
}

#[test]
fn scripts_name_kinds_and_units_as_the_library_does() {
    let simulator = |list| {
        names(
            "crates/sim/src/sensors.rs",
            &format!("{list}: &str = \""),
            "\"",
            ' ',
        )
    };
    let kinds = constructors("saul", "kind");
    let sensors = kinds.split(|kind| kind == "anyactuator").next().unwrap();
    assert_eq!(simulator("KINDS"), sensors);
    assert_eq!(simulator("UNITS"), constructors("saul", "unit_"));

    let (bindings, actuators) = (
        read("crates/bindings/src/saul.rs"),
        kinds.len() - sensors.len() - 1,
    );
    assert!(bindings.contains(&format!("SENSORS: u8 = {};", sensors.len())));
    assert!(bindings.contains(&format!("ACTUATORS: u8 = {actuators};")));
}

#[test]
fn c_numbers_the_causes_of_a_reset_as_rust_does() {
    let causes = names("pkg/ocaml_vm/reset.c", "enum {", "}", ',');
    assert_eq!(causes, variants("restart", "Reason", None)[..causes.len()]);
}

#[test]
fn c_numbers_exceptions_as_rust_does() {
    let rust = names(
        "crates/bindings/src/foreign/mod.rs",
        "EXCEPTIONS: [Predefined; 5] = [",
        "]",
        ',',
    );
    assert_eq!(rust, names("pkg/ocaml_vm/externals.c", "enum {", "}", ','));
}

/// A misspelt name would leave code out of a firmware without a word.
#[test]
fn the_module_names_only_services_that_exist() {
    let mut services = BTreeMap::<_, &Service>::new();
    for needed in rows()
        .filter_map(|row| row.needs)
        .chain([&service::FOREIGN, &ocaml_riot_bindings::update::LINK])
    {
        needed.visit(&mut |it| assert_eq!(*services.entry(it.name).or_insert(it), it));
    }
    for path in testkit::files(&root().join("src/services")).unwrap() {
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(services.contains_key(name), "{}", path.display());
    }
    for text in texts(&root().join("src")) {
        for rest in text.split("service = \"").skip(1) {
            let name = rest.split('"').next().unwrap();
            assert!(services.contains_key(name), "{name} in src");
        }
    }
    for text in [texts(&root().join("pkg")), vec![read("Makefile.include")]].concat() {
        for (end, _) in text.match_indices(",$(ocaml_services))") {
            for name in text[..end].rsplit("filter ").next().unwrap().split(' ') {
                assert!(services.contains_key(name), "{name} in a makefile");
            }
        }
    }
}
