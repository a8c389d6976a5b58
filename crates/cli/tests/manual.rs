//! The programs and scripts that the README and the pages of `docs/` show.

mod common;

use std::fs;

use common::{ocaml_riot, transcript, with_ocaml5};
use ocaml_riot_sim::Script;
use testkit::root;

/// The text of every fenced block in this language.
fn snippets(language: &str) -> Vec<String> {
    let pages = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    let mut snippets = Vec::new();
    for page in pages.chain([root().join("README.md")]) {
        let text = fs::read_to_string(page).unwrap();
        let blocks = text.split("```").skip(1).step_by(2);
        let texts = blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
        snippets.extend(texts.map(String::from));
    }
    assert!(!snippets.is_empty());
    snippets
}

#[test]
fn every_program_compiles() {
    for snippet in snippets("ocaml") {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("main.ml"), &snippet).unwrap();
        if snippet.contains("Sht3x") {
            let bound = root().join("examples/sht3x/sht3x.ml");
            fs::copy(bound, folder.path().join("sht3x.ml")).unwrap();
        }
        let mut build = ocaml_riot("build --foreign -o");
        build.arg(folder.path().join("image.rs")).arg(folder.path());
        if snippet.contains("Fiber") {
            build = with_ocaml5(build);
        }
        assert_eq!(transcript(build), "exit 0\n", "{snippet}");
    }
}

#[test]
fn every_script_is_understood() {
    for snippet in snippets("sim") {
        assert_ne!(snippet.parse::<Script>().unwrap(), Script::default());
    }
}
