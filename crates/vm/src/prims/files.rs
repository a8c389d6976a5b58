//! Files and directories, on the board's [`Files`]. Paths are the board's to interpret.

use super::channels::{CHANNEL_WORDS, buffered, discard_input};
use super::streams::FIRST_FILE;
use crate::{
    FileError, FileKind, FileResult, Files, Memory, OpenMode, Result, Runtime, SeekFrom, System,
    Value, Vm, service,
};
use core::ffi::CStr;

/// A string always ends with a zero. If it holds another, it names no file.
fn c_path(memory: &Memory, path: Value) -> FileResult<&CStr> {
    let bytes = memory.slice(path.0, memory.string_length(path) + 1);
    CStr::from_bytes_with_nul(bytes).map_err(|_| FileError::NotFound)
}

fn on_path<B: System, T>(
    vm: &mut Vm<B>,
    path: Value,
    operation: impl FnOnce(&mut dyn Files, &CStr) -> FileResult<T>,
) -> Result<T> {
    vm.attempt(Some(path), |vm| {
        let memory = vm.memory;
        let path = c_path(&memory, path)?;
        operation(vm.file_system()?, path)
    })
}

fn open<B: System>(vm: &mut Vm<B>, path: Value, flags: Value, _permissions: ()) -> Result<i32> {
    // A bit for each constructor of `Stdlib.open_flag`.
    let flags = vm
        .list(flags)
        .fold(0, |bits, flag| bits | 1 << flag.as_int());
    let [_read_only, write_only, append, create, truncate, exclusive] =
        core::array::from_fn(|flag| flags >> flag & 1 != 0);
    let write = write_only || append;
    let mode = OpenMode {
        read: !write,
        write,
        append,
        create,
        truncate,
        exclusive,
    };
    // Only its channel can close the file, so there must be room for that.
    vm.reserve(CHANNEL_WORDS)?;
    vm.install_route();
    Ok(on_path(vm, path, |files, path| files.open(path, mode))? as i32 + FIRST_FILE)
}

fn close<B: System>(vm: &mut Vm<B>, descriptor: i32) -> Result<()> {
    vm.attempt(None, |vm| {
        vm.file_system()?.close((descriptor - FIRST_FILE) as u32)
    })
}

fn exists<B: System>(vm: &mut Vm<B>, path: Value) -> bool {
    let memory = vm.memory;
    let path = c_path(&memory, path);
    path.and_then(|path| vm.file_system()?.kind(path)).is_ok()
}

fn is_directory<B: System>(vm: &mut Vm<B>, path: Value) -> Result<bool> {
    Ok(on_path(vm, path, |files, path| files.kind(path))? == FileKind::Directory)
}

fn is_regular<B: System>(vm: &mut Vm<B>, path: Value) -> Result<bool> {
    Ok(on_path(vm, path, |files, path| files.kind(path))? == FileKind::Regular)
}

fn remove<B: System>(vm: &mut Vm<B>, path: Value) -> Result<()> {
    on_path(vm, path, |files, path| files.remove(path))
}

fn rename<B: System>(vm: &mut Vm<B>, from: Value, to: Value) -> Result<()> {
    vm.attempt(None, |vm| {
        let memory = vm.memory;
        let (from, to) = (c_path(&memory, from)?, c_path(&memory, to)?);
        vm.file_system()?.rename(from, to)
    })
}

fn make_directory<B: System>(vm: &mut Vm<B>, path: Value, _permissions: ()) -> Result<()> {
    on_path(vm, path, |files, path| files.make_directory(path))
}

fn remove_directory<B: System>(vm: &mut Vm<B>, path: Value) -> Result<()> {
    on_path(vm, path, |files, path| files.remove_directory(path))
}

fn read_directory<B: System>(vm: &mut Vm<B>, path: Value) -> Result<Value> {
    let names = vm.scratch_top();
    let mut count = Ok(0);
    vm.attempt(Some(path), |Vm { runtime, board, .. }| {
        let memory = runtime.memory;
        let path = c_path(&memory, path)?;
        board
            .files()
            .ok_or(FileError::Unsupported)?
            .list(path, &mut |name| {
                if let (&Ok(before), false) = (&count, matches!(name, b"." | b"..")) {
                    count = push_name(runtime, name).map(|()| before + 1);
                }
            })
    })?;
    let count = count?;
    let array = vm.alloc_array(0, count)?;
    vm.move_words(names.0, array.0, count);
    Ok(array)
}

fn push_name(runtime: &mut Runtime, name: &[u8]) -> Result<()> {
    let (slot, name) = (runtime.scratch(1)?, runtime.string(name)?);
    runtime.init_field(slot, 0, name);
    Ok(())
}

fn current_directory<B: System>(vm: &mut Vm<B>, (): ()) -> Result<Value> {
    let directory = vm
        .board
        .files()
        .map_or("/", |files| files.current_directory());
    vm.runtime.string(directory.as_bytes())
}

fn change_directory<B: System>(vm: &mut Vm<B>, path: Value) -> Result<()> {
    vm.attempt(Some(path), |_| Err(FileError::Unsupported))
}

#[inline(never)]
fn move_to<B: System>(vm: &mut Vm<B>, channel: Value, to: SeekFrom) -> FileResult<u64> {
    let handle = vm.handle(channel)?.ok_or(FileError::NotSeekable)?;
    vm.file_system()?.seek(handle, to)
}

fn seek64<B: System>(vm: &mut Vm<B>, channel: Value, position: i64) -> Result<()> {
    vm.attempt(None, |vm| {
        let position = position.try_into().map_err(|_| FileError::Invalid)?;
        move_to(vm, channel, SeekFrom::Start(position))
    })?;
    discard_input(vm.memory, channel);
    Ok(())
}

fn position64<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i64> {
    let position = vm.attempt(None, |vm| move_to(vm, channel, SeekFrom::Current))?;
    Ok(position as i64 - buffered(vm.memory, channel) as i64)
}

fn length64<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i64> {
    vm.attempt(None, |vm| {
        let position = move_to(vm, channel, SeekFrom::Current)?;
        let length = move_to(vm, channel, SeekFrom::End)?;
        move_to(vm, channel, SeekFrom::Start(position))?;
        Ok(length as i64)
    })
}

fn narrow(runtime: &mut Runtime, offset: i64) -> Result<i32> {
    if offset > Value::MAX_INT.into() {
        return Err(runtime.sys_error("Value too large for defined data type"));
    }
    Ok(offset as i32)
}

fn seek<B: System>(vm: &mut Vm<B>, channel: Value, position: i32) -> Result<()> {
    seek64(vm, channel, position.into())
}

fn position<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i32> {
    position64(vm, channel).and_then(|position| narrow(vm, position))
}

fn length<B: System>(vm: &mut Vm<B>, channel: Value) -> Result<i32> {
    length64(vm, channel).and_then(|length| narrow(vm, length))
}

crate::primitives! {
    for System, needs service::FILES;
    open(Read, Inspect, Unit) -> Int, World = "caml_sys_open" as Needs(Routes);
    close(Int) -> Unit, World = "caml_sys_close";
    exists(Read) -> Bool, World = "caml_sys_file_exists";
    is_directory(Read) -> Bool, World = "caml_sys_is_directory";
    is_regular(Read) -> Bool, World = "caml_sys_is_regular_file";
    remove(Read) -> Unit, World = "caml_sys_remove";
    rename(Read, Read) -> Unit, World = "caml_sys_rename";
    make_directory(Read, Unit) -> Unit, World = "caml_sys_mkdir";
    remove_directory(Read) -> Unit, World = "caml_sys_rmdir";
    read_directory(Read) -> Any, World = "caml_sys_read_directory";
    current_directory(Unit) -> String, World = "caml_sys_getcwd";
    change_directory(Read) -> Unit, World = "caml_sys_chdir";
    seek(Update, Int) -> Unit, World = "caml_ml_seek_in" | "caml_ml_seek_out";
    seek64(Update, Int64) -> Unit, World = "caml_ml_seek_in_64" | "caml_ml_seek_out_64";
    position(Inspect) -> Int, World = "caml_ml_pos_in" | "caml_ml_pos_out";
    position64(Inspect) -> Int64, World = "caml_ml_pos_in_64" | "caml_ml_pos_out_64";
    length(Inspect) -> Int, World = "caml_ml_channel_size";
    length64(Inspect) -> Int64, World = "caml_ml_channel_size_64";
}
