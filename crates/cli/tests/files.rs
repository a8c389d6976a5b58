//! Files across resets of the simulated board, and what they ask of RIOT's build.

mod common;

use std::process::Command;

use common::{Home, transcript};

/// What the next start finds of a file, if the program does `ending` with output not yet flushed.
fn after(ending: &str) -> String {
    let program = format!(
        r#"let () =
             if Sys.file_exists "log" then print_endline (input_line (open_in "log"))
             else begin
               let log = open_out "log" in
               output_string log "flushed"; flush log; output_string log " and the rest";
               {ending}
             end"#
    );
    let home = Home::with(&[("main.ml", &program)]);
    transcript(home.command("run main.ml --quiet --files files"))
}

#[test]
fn a_reboot_keeps_all_output() {
    assert_eq!(
        after("Riot.Board.reboot ()"),
        "flushed and the rest\nexit 0\n"
    );
}

#[test]
fn the_watchdog_keeps_only_what_was_flushed() {
    let ending = "ignore (Riot.Watchdog.start ~timeout_ms:100); Riot.Timer.sleep_ms 1000";
    assert_eq!(after(ending), "flushed\nexit 0\n");
}

#[test]
fn reading_a_file_does_not_select_standard_input() {
    for (source, needs_stdin) in [
        (r#"input_line (open_in "a")"#, false),
        (r#"input_value (open_in "a") ^ Digest.file "a""#, false),
        (r#"input_line (open_in (read_line ()))"#, true),
        (
            r#"input_line (try open_in "a" with Sys_error _ -> stdin)"#,
            true,
        ),
        (r#"Sys.remove "a"; Scanf.scanf "%s" Fun.id"#, true),
    ] {
        let home = Home::with(&[("main.ml", &format!("let () = print_string ({source})"))]);
        let needs = transcript(home.command("riot needs main.ml"));
        assert!(needs.contains("service:files"), "{needs}");
        assert_eq!(needs.contains("module:stdin"), needs_stdin, "{source}");
    }
}

/// What `storage.inc.mk` makes of `settings`, with a stand-in for RIOT's goal `flash`.
fn flash(settings: &str) -> String {
    let rules = testkit::root().join("pkg/ocaml_vm/storage.inc.mk");
    let makefile = format!(
        "{settings}\ninclude {}\nflash: $(FLASHDEPS)\n\
         \t@:$(info flashed: $(OPENOCD_POST_INIT_CMDS) $(PYOCD_ADAPTER_INIT) $(CFLAGS))\n",
        rules.display()
    );
    let home = Home::with(&[("Makefile", &makefile)]);
    let mut make = Command::new("make");
    make.args(["--no-print-directory", "flash"])
        .current_dir(home.path(""));
    make.env_remove("MAKEFLAGS").env_remove("CFLAGS");
    transcript(make)
}

#[test]
fn flashing_erases_the_slot_only_if_asked() {
    for (programmer, sign_of_care) in [
        ("OPENOCD_POST_INIT_CMDS = -c nrf52_recover", "is locked"),
        ("PROGRAMMER = pyocd", "auto_unlock=false"),
        ("PROGRAMMER = bossa", "error: bossa clears the whole chip"),
    ] {
        let careful = flash(&format!("{programmer}\nSLOT_AUX_LEN = 0x8000"));
        assert!(careful.contains(sign_of_care), "{careful}");
        assert!(!careful.contains("nrf52_recover"), "{careful}");
        for other in [
            "SLOT_AUX_LEN = 0",
            "SLOT_AUX_LEN = 0x8000\nOCAML_FLASH_ERASES = 1",
        ] {
            let plain = flash(&format!("{programmer}\n{other}"));
            assert!(
                plain.starts_with("flashed:") && !plain.contains(sign_of_care),
                "{plain}"
            );
        }
    }
}

#[test]
fn fat_gets_long_names_or_the_build_stops() {
    let fat = "ocaml_services = files\nUSEMODULE = fatfs_vfs";
    assert!(flash(fat).contains("-DVFS_NAME_MAX=127 -DFATFS_FFCONF_OPT_USE_LFN=1"));
    for (flag, complaint) in [
        ("VFS_NAME_MAX=31", "VFS_NAME_MAX must be at least 127"),
        ("FATFS_FFCONF_OPT_LFN_BUF=120", "BUF must be at least 126"),
        ("FATFS_FFCONF_OPT_USE_LFN=0", "must not be 0"),
    ] {
        let refusal = flash(&format!("{fat}\nCFLAGS = -D{flag}"));
        assert!(
            refusal.contains(complaint) && refusal.ends_with("exit 2\n"),
            "{refusal}"
        );
    }
}
