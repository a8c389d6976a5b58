//! How an update names a primitive, and the families in which a firmware takes them.

use std::collections::BTreeSet;

use ocaml_riot_vm::{Primitive, Role};

/// Every primitive but an application's own, in the order of the simulator's.
pub fn rows() -> impl Iterator<Item = &'static Primitive> {
    ocaml_riot_vm::prims::table().chain(ocaml_riot_bindings::table())
}

/// It covers all that a call must agree on with the firmware.
pub fn id(row: &Primitive) -> u32 {
    // A primitive of this role shares its name with a stand-in.
    let reads = row.roles.contains(&Role::ReadBacktraces);
    let call = (row.names[0], row.arguments, row.returns, reads);
    ocaml_riot_update::host::id(&format!("{call:?}"))
}

/// The name of the service that a primitive needs, or else of its module.
fn family(row: &Primitive) -> &'static str {
    match row.needs {
        Some(service) => service.name,
        None => row.path.rsplit("::").nth(2).unwrap_or_default(),
    }
}

/// The family of the primitive of this id, unless that is an application's own. The compiler's
/// copy of a row may need less than the firmware's, so this looks at the tables.
pub fn of(wanted: u32) -> Option<&'static str> {
    rows().find(|row| id(row) == wanted).map(family)
}

pub fn all() -> BTreeSet<&'static str> {
    rows().map(family).collect()
}

pub fn members(name: &str) -> impl Iterator<Item = &'static Primitive> {
    rows().filter(move |row| family(row) == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_primitive_has_an_id_of_its_own() {
        assert_eq!(
            rows().map(id).collect::<BTreeSet<_>>().len(),
            rows().count()
        );
    }
}
