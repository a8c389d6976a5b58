//! Text that clang has read. Whatever a header holds, none of it may become code of the module.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, ensure};
use clang::source::{File, SourceLocation};
use clang::{Entity, TypeKind};

use crate::header::UNNAMED;

/// The bytes of the headers. The crate `clang` panics on a comment that is not UTF-8.
#[derive(Default)]
pub struct Files(HashMap<PathBuf, Vec<u8>>);

impl Files {
    /// The rest of a file.
    fn from(&mut self, location: SourceLocation) -> Option<&[u8]> {
        let location = location.get_file_location();
        let read = |path: &PathBuf| fs::read(path).unwrap_or_default();
        let file = self.0.entry(location.file?.get_path());
        file.or_insert_with_key(read)
            .get(location.offset as usize..)
    }

    /// A declaration's comment, with its marks.
    pub fn comment(&mut self, entity: Entity) -> Option<String> {
        let range = entity.get_comment_range()?;
        let after = self.from(range.get_end())?.len();
        let rest = self.from(range.get_start())?;
        Some(String::from_utf8_lossy(&rest[..rest.len().checked_sub(after)?]).into())
    }

    /// Clang gives a macro no comment, so this takes the one that follows on its last line.
    pub fn comment_after(&mut self, end: SourceLocation) -> Option<String> {
        let rest = self.from(end)?;
        let rest = &rest[rest.iter().position(|byte| !b" \t".contains(byte))?..];
        let closer: &[u8] = match rest {
            [b'/', b'*', ..] => b"*/",
            [b'/', b'/', ..] => b"\n",
            _ => return None,
        };
        let length = rest.windows(closer.len()).position(|it| it == closer);
        Some(String::from_utf8_lossy(&rest[..length.unwrap_or(rest.len())]).into())
    }
}

pub fn check_name(header: &str) -> Result<()> {
    let is_odd = |letter: char| letter.is_control() || "\"|".contains(letter);
    ensure!(
        !header.is_empty() && !header.contains(is_odd),
        "#include cannot name a header {header:?}"
    );
    Ok(())
}

pub fn is_system(file: File) -> bool {
    file.get_location(1, 1).is_in_system_header()
}

/// How shims are to name the file that `#include` has found under `name`. One of the application's
/// goes by its path from there, since `-I` is not kept.
pub fn include_name(name: &str, file: File) -> Result<String> {
    let here = env::current_dir().and_then(fs::canonicalize)?;
    let path = fs::canonicalize(file.get_path())?;
    let relative = path.strip_prefix(here).ok().filter(|_| !is_system(file));
    let name = relative.and_then(Path::to_str).unwrap_or(name);
    check_name(name)?;
    Ok(name.into())
}

/// Clang's spelling may hold any text: an expression of `typeof`, or the file name of a `#line`.
pub fn spelling(written: clang::Type) -> String {
    let is_plain = |spelling: &String| {
        let is_allowed = |letter: char| letter.is_alphanumeric() || " _$*()[],.".contains(letter);
        let is_unnamed = spelling.contains("(unnamed") || spelling.contains("(anonymous");
        spelling.chars().all(is_allowed) && !is_unnamed
    };
    let spell = |kind: clang::Type| {
        let name = kind.get_display_name();
        match (kind.get_kind(), name.find('[')) {
            // Its length names a parameter, which is not in a shim's scope.
            (TypeKind::VariableArray, Some(open)) => format!("{}[*]", &name[..open]),
            _ => name,
        }
    };
    let candidates = [written, written.get_canonical_type()].into_iter();
    candidates
        .map(spell)
        .find(is_plain)
        .unwrap_or(UNNAMED.into())
}
