//! Functions for main.ml.

#![no_std]

ocaml_riot_os::external! {
    fn mean(bytes: &[u8]) -> Result<f64, &'static str> {
        if bytes.is_empty() {
            return Err("no bytes");
        }
        Ok(bytes.iter().copied().map(f64::from).sum::<f64>() / bytes.len() as f64)
    }

    fn range(bytes: &[u8]) -> Option<(i32, i32)> {
        Some((i32::from(*bytes.iter().min()?), i32::from(*bytes.iter().max()?)))
    }
}
