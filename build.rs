//! Tells the compiler what RIOT's build has decided. `Makefile.include` sets the variables.

use std::env;

fn main() {
    println!(
        r#"cargo::rustc-check-cfg=cfg(riot_has, values("painted_stacks", "shell", "ztimer_usec"))"#
    );
    println!("cargo::rerun-if-env-changed=OCAML_RIOT_HAS");
    for part in env::var("OCAML_RIOT_HAS")
        .unwrap_or_default()
        .split_whitespace()
    {
        println!(r#"cargo::rustc-cfg=riot_has="{part}""#);
    }
}
