//! The SAUL registry. The wrappers hide the codes of classes and units, which OCaml needs.

use cstr_core::CStr;
use cty::c_int;
use ocaml_riot_bindings::saul::{Failure, Reading, Saul};
use riot_sys::{phydat_t, saul_reg_t};

fn entry(device: u32) -> *mut saul_reg_t {
    // SAFETY: it only walks the registry, from which nothing is ever removed.
    unsafe { riot_sys::saul_reg_find_nth(device as _) }
}

fn count(status: c_int) -> Result<u32, Failure> {
    match status {
        0.. => Ok(status as u32),
        _ if status == -(riot_sys::ENOTSUP as c_int) => Err(Failure::Unsupported),
        _ => Err(Failure::Failed),
    }
}

impl Saul for crate::Riot {
    fn saul_count(&mut self) -> u32 {
        (0..).take_while(|&device| !entry(device).is_null()).count() as u32
    }

    fn saul_name(&self, device: u32) -> &[u8] {
        // SAFETY: the device exists, and its name is null or a static C string.
        unsafe {
            let name = (*entry(device)).name;
            if name.is_null() {
                b""
            } else {
                CStr::from_ptr(name).to_bytes()
            }
        }
    }

    fn saul_class(&mut self, device: u32) -> u8 {
        // SAFETY: the device exists, and every device has a driver.
        unsafe { (*(*entry(device)).driver).type_ }
    }

    fn saul_read(&mut self, device: u32) -> Result<(Reading, u32), Failure> {
        let mut data = phydat_t::default();
        // SAFETY: the device exists.
        let count = count(unsafe { riot_sys::saul_reg_read(entry(device), &mut data) })?;
        Ok((
            Reading {
                values: data.val,
                unit: data.unit,
                scale: data.scale,
            },
            count,
        ))
    }

    fn saul_write(&mut self, device: u32, reading: Reading) -> Result<(), Failure> {
        let data = phydat_t {
            val: reading.values,
            unit: reading.unit,
            scale: reading.scale,
        };
        // SAFETY: the device exists.
        count(unsafe { riot_sys::saul_reg_write(entry(device), &data) }).map(drop)
    }
}
