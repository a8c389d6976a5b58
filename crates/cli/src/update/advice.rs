//! A device's refusals, in words that say what to do.

use std::collections::BTreeSet;

use anyhow::{Error, anyhow};
use ocaml_riot_compiler::Compiled;
use ocaml_riot_update::Refusal;
use ocaml_riot_update::file::{File, Import};
use ocaml_riot_update::host::About;

use super::families;

fn name(application: &[u8; 32]) -> String {
    let text = str::from_utf8(application).map(|text| text.trim_end_matches('\0'));
    text.map_or("one with a long name".into(), |text| format!("`{text}`"))
}

pub fn for_refusal(refusal: Refusal, file: File, about: &About) -> Error {
    let header = file.header();
    let higher = format!("give --sequence a number above {}", about.highest);
    let (flaw, help): (String, &str) = match refusal {
        Refusal::NoKey | Refusal::Unsigned => (
            "it takes only signed programs".into(),
            "give --key the private half of the firmware's OCAML_UPDATE_KEY",
        ),
        Refusal::OtherKey => (
            "it is signed with another key".into(),
            "give --key the private half of the firmware's OCAML_UPDATE_KEY",
        ),
        Refusal::OtherFormat | Refusal::OtherInstructionSet => (
            "its firmware was built by another release of ocaml-riot".into(),
            "use that release, or flash the firmware again",
        ),
        Refusal::Altered => ("it has been altered".into(), "pack it again"),
        Refusal::Truncated => ("it is truncated".into(), "pack it again"),
        Refusal::OtherApplication => (
            format!(
                "it is for the application {}, and the firmware is {}",
                name(header.application()),
                name(&about.application)
            ),
            "check the port, or give --application the firmware's name",
        ),
        Refusal::Replayed => (
            format!("the sequence number {} has been used", header.sequence()),
            &higher,
        ),
        Refusal::Older => ("it is older than one installed before".into(), &higher),
        Refusal::TooLarge => (
            format!(
                "it has {} bytes, and a slot holds {}",
                file.bytes().len(),
                about.room
            ),
            "raise OCAML_UPDATE_SIZE in the Makefile, and flash again",
        ),
        Refusal::TooLittleMemory => (
            "its static data leave it no arena".into(),
            "raise OCAML_MEMORY in the Makefile, and flash again",
        ),
        Refusal::MissingPrimitive => (
            "it needs a primitive that the firmware lacks".into(),
            "add to OCAML_UPDATE_FAMILIES in the Makefile, and flash again",
        ),
        Refusal::OnTrial => (
            "the running program is on trial".into(),
            "let it confirm itself, or reset the board",
        ),
        Refusal::Cancelled => (
            "the transfer was broken off each time, by a reset or by another one".into(),
            "try again",
        ),
        Refusal::FlashFailed => (
            "its flash does not keep what is written".into(),
            "check that the flash is neither protected nor worn out",
        ),
    };
    anyhow!("the board refuses the program: {flaw}\nhelp: {help}")
}

/// Names a user of each family of primitives that is missing.
pub fn for_missing(imports: &[Import], compiled: Option<&Compiled>) -> Error {
    let mut text = "the firmware lacks what the program needs:".to_owned();
    let (mut lacking, mut lacks_own) = (BTreeSet::new(), false);
    for import in imports {
        let user = compiled.and_then(|compiled| {
            compiled.user_of(
                compiled
                    .primitives()
                    .find(|row| families::id(row) == import.id)?,
            )
        });
        let user = user.map_or("it".into(), |user| user.to_string());
        let name = String::from_utf8_lossy(import.name);
        match families::of(import.id) {
            Some(family) if lacking.insert(family) => {
                text += &format!("\n  {user} calls {name}, of the family {family}");
            }
            Some(_) => {}
            None => {
                lacks_own = true;
                text += &format!("\n  {user} calls the external {name}");
            }
        }
    }
    if !lacking.is_empty() {
        let list = Vec::from_iter(lacking).join(" ");
        text += &format!(
            "\nhelp: add `OCAML_UPDATE_FAMILIES += {list}` to the Makefile, and flash again"
        );
    }
    if lacks_own {
        text +=
            "\nhelp: a firmware has the externals that its own program calls, so flash this one";
    }
    Error::msg(text)
}
