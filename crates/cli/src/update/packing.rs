//! From a compiled program to the file of an update.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ocaml_riot_compiler::{Compiled, Verified};
use ocaml_riot_update::file::{File, Import};
use ocaml_riot_update::host::{self, KeyPair, Terms};

use super::{families, history, keys};
use crate::program::Program;

/// How long an update has to confirm itself, unless it says otherwise.
pub const TRIAL: Duration = Duration::from_secs(60);

/// A program and the file of an update that holds it.
pub struct Packed {
    pub image: Verified,
    pub bytes: Vec<u8>,
}

impl Packed {
    pub fn new(
        compiled: &Compiled,
        application: [u8; 32],
        sequence: u64,
        trial: Duration,
        key: Option<&KeyPair>,
    ) -> Result<Self> {
        let imports = compiled.primitives().map(|row| Import {
            id: families::id(row),
            name: row.names[0].as_bytes(),
        });
        let terms = Terms {
            instruction_set: host::id(&ocaml_riot_image::description()),
            application,
            sequence,
            trial_ms: trial.as_nanos().div_ceil(1_000_000).try_into()?,
            key,
        };
        let image = compiled.update_image()?;
        let bytes = host::pack(&image, &imports.collect::<Vec<_>>(), &terms);
        Ok(Self { image, bytes })
    }

    pub fn file(&self) -> File<'_> {
        File::at(&self.bytes).expect("it has just been packed")
    }

    /// For a file that may come to run on a board.
    pub(crate) fn remember(&self, compiled: &Compiled) {
        history::remember(self.file(), Some(compiled.source_map()));
    }
}

/// The name that is given, or else that of the folder which is or holds the program.
pub fn application(given: Option<&str>, program: &Program) -> Result<[u8; 32]> {
    if let Some(name) = given {
        return Ok(host::application(name));
    }
    let path = &program.paths[0];
    let folder = match path.is_dir() {
        true => path.clone(),
        false => Path::new(".").join(path).with_file_name(""),
    };
    let folder =
        fs::canonicalize(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let name = folder.file_name().unwrap_or_default();
    Ok(host::application(&name.to_string_lossy()))
}

pub fn sequence(text: &str) -> Result<u64, &'static str> {
    let number = text.parse::<i64>().ok().and_then(|it| it.try_into().ok());
    number.ok_or("write a whole number from 0 to 2^63 - 1")
}

fn trial(text: &str) -> Result<Duration, String> {
    let time = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    let is_short = time <= Duration::from_secs(30 * 24 * 3600);
    is_short
        .then_some(time)
        .ok_or("a trial lasts at most 30days".into())
}

/// An image holds no machine code, which would fit one chip and one firmware only.
pub fn refuse_native(choice: Option<&str>) -> Result<()> {
    ensure!(
        choice.is_none_or(|choice| choice.trim().is_empty()),
        "a program that is updated cannot have native code, since that is linked with its firmware\n\
         help: do without OCAML_NATIVE and --native, or update the whole firmware with RIOT's riotboot"
    );
    Ok(())
}

/// What a command line says of an update.
#[derive(clap::Args)]
pub struct Packing {
    /// The private key to sign with
    #[arg(long, value_name = "PRIVATE.pem")]
    pub key: Option<PathBuf>,
    /// A board with a key takes only a higher number than any that it has installed
    #[arg(long, value_name = "N", value_parser = sequence)]
    pub sequence: Option<u64>,
    /// The application that it is for [default: the name of the program's folder]
    #[arg(long, value_name = "NAME")]
    pub application: Option<String>,
    /// How long it has to call Update.confirm; with 0s it need not [default: 60s, but 0s over serial]
    #[arg(long, value_name = "TIME", value_parser = trial)]
    pub trial: Option<Duration>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    native: Option<String>,
}

impl Packing {
    /// Checks what can be known without the program, and gives the key.
    pub fn check(&self) -> Result<Option<KeyPair>> {
        refuse_native(self.native.as_deref())?;
        self.key.as_deref().map(keys::private).transpose()
    }

    /// An update for the field.
    pub(crate) fn signed(&self, compiled: &Compiled, program: &Program) -> Result<Packed> {
        let (key, sequence) = self.check()?.zip(self.sequence).context(
            "an update for the field must be signed and numbered\nhelp: give --key and --sequence",
        )?;
        let application = application(self.application.as_deref(), program)?;
        let trial = self.trial.unwrap_or(TRIAL);
        let packed = Packed::new(compiled, application, sequence, trial, Some(&key))?;
        packed.remember(compiled);
        Ok(packed)
    }
}
