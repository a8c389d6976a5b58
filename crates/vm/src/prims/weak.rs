//! Weak arrays, ephemerons and finalisers.
//!
//! All three are abstract blocks, which the collector does not look into, chained through their
//! first word. One hook walks the chains in every collection, so stores into them need no barrier.
//! That takes time without bound, so a program that makes one does without the pacer's short pauses.
//!
//! ```text
//! ephemeron:  next | data     | key 0 | key 1 | ...
//! finaliser:  next | function | value | passes the value?
//! ```

use crate::block::tag;
use crate::collector::{Collection, Phase};
use crate::{Memory, Part, Result, Runtime, System, Value};

/// The chains in [`Runtime::weak_lists`]. The newest block comes first, except among the due.
const EPHEMERONS: usize = 0;
const WATCHED: usize = 1;
const DUE: usize = 2;

const NEXT: u32 = 0;
const DATA: u32 = 1;
const FIRST_KEY: u32 = 2;
const FUNCTION: u32 = 1;
const VALUE: u32 = 2;
const PASSES_VALUE: u32 = 3;

/// No value: an unset key or data, or the function of the finaliser that is running.
const ABSENT: Value = Value(0);

fn chain(memory: Memory, mut block: Value) -> impl Iterator<Item = Value> {
    core::iter::from_fn(move || {
        let current = Some(block).filter(|block| block.is_block())?;
        block = memory.field(current, NEXT);
        Some(current)
    })
}

fn link(runtime: &mut Runtime, list: usize, block: Value) {
    runtime.init_field(block, NEXT, runtime.weak_lists[list]);
    runtime.weak_lists[list] = block;
    Part::Weak.require();
    runtime.weak_hook = Some(hook);
    runtime.stop_pacing();
}

/// Makes `block` follow `previous`, or start the list if there is none.
fn set_next(runtime: &mut Runtime, list: usize, previous: Option<Value>, block: Value) {
    match previous {
        Some(previous) => runtime.init_field(previous, NEXT, block),
        None => runtime.weak_lists[list] = block,
    }
}

fn hook(collection: &mut Collection, phase: Phase) {
    let memory = collection.runtime.memory;
    let lists = collection.runtime.weak_lists;
    if phase == Phase::Relocate {
        for block in lists.into_iter().flat_map(|list| chain(memory, list)) {
            for index in 0..memory.size(block) {
                memory.init_field(
                    block,
                    index,
                    collection.new_address(memory.field(block, index)),
                );
            }
        }
        collection.runtime.weak_lists = lists.map(|list| collection.new_address(list));
        return;
    }
    for finaliser in chain(memory, lists[WATCHED]).chain(chain(memory, lists[DUE])) {
        collection.keep(finaliser);
        collection.keep(memory.field(finaliser, FUNCTION));
    }
    // `Gc.finalise` brings a value back to life; `Gc.finalise_last` waits until nothing can.
    for passes_value in [true, false] {
        for finaliser in chain(memory, collection.runtime.weak_lists[DUE]) {
            collection.keep(memory.field(finaliser, VALUE));
        }
        keep_reachable_data(collection);
        queue_finalisers(collection, passes_value);
    }
    clear_ephemerons(collection);
}

/// Marks the data of live ephemerons whose keys all live, until that revives no more.
fn keep_reachable_data(collection: &mut Collection) {
    let memory = collection.runtime.memory;
    let mut has_grown = true;
    while core::mem::take(&mut has_grown) {
        for ephemeron in chain(memory, collection.runtime.weak_lists[EPHEMERONS]) {
            let data = memory.field(ephemeron, DATA);
            let mut keys =
                (FIRST_KEY..memory.size(ephemeron)).map(|index| memory.field(ephemeron, index));
            if !collection.is_live(data)
                && collection.is_live(ephemeron)
                && keys.all(|key| collection.is_live(key))
            {
                collection.keep(data);
                has_grown = true;
            }
        }
    }
}

/// Moves the finalisers of one sort whose values are dead to the end of the due ones.
fn queue_finalisers(collection: &mut Collection, passes_value: bool) {
    let memory = collection.runtime.memory;
    let mut last_due = chain(memory, collection.runtime.weak_lists[DUE]).last();
    let mut previous = None;
    for finaliser in chain(memory, collection.runtime.weak_lists[WATCHED]) {
        let is_of_sort = memory.field(finaliser, PASSES_VALUE).as_bool() == passes_value;
        if !is_of_sort || collection.is_live(memory.field(finaliser, VALUE)) {
            previous = Some(finaliser);
            continue;
        }
        set_next(
            collection.runtime,
            WATCHED,
            previous,
            memory.field(finaliser, NEXT),
        );
        set_next(
            collection.runtime,
            DUE,
            last_due.replace(finaliser),
            finaliser,
        );
        memory.init_field(finaliser, NEXT, Value::UNIT);
        if !passes_value {
            memory.init_field(finaliser, VALUE, Value::UNIT);
        }
    }
}

fn clear_ephemerons(collection: &mut Collection) {
    let memory = collection.runtime.memory;
    let mut previous = None;
    for ephemeron in chain(memory, collection.runtime.weak_lists[EPHEMERONS]) {
        if !collection.is_live(ephemeron) {
            set_next(
                collection.runtime,
                EPHEMERONS,
                previous,
                memory.field(ephemeron, NEXT),
            );
            continue;
        }
        previous = Some(ephemeron);
        for index in FIRST_KEY..memory.size(ephemeron) {
            if !collection.is_live(memory.field(ephemeron, index)) {
                memory.init_field(ephemeron, index, ABSENT);
                memory.init_field(ephemeron, DATA, ABSENT);
            }
        }
    }
}

fn create(runtime: &mut Runtime, keys: i32) -> Result<Value> {
    let ephemeron = runtime.alloc_filled(tag::ABSTRACT, FIRST_KEY + keys as u32, ABSENT)?;
    link(runtime, EPHEMERONS, ephemeron);
    Ok(ephemeron)
}

/// The key number that stands for the data.
const AS_KEY: i32 = DATA as i32 - FIRST_KEY as i32;

fn slot(key: i32) -> u32 {
    FIRST_KEY.wrapping_add_signed(key)
}

fn get_key(runtime: &mut Runtime, ephemeron: Value, key: i32) -> Result<Value> {
    match runtime.field(ephemeron, slot(key)) {
        ABSENT => Ok(Value::UNIT),
        value => value.some(runtime),
    }
}

fn copy_key(runtime: &mut Runtime, ephemeron: Value, key: i32) -> Result<Value> {
    let value = runtime.field(ephemeron, slot(key));
    if value == ABSENT
        || value.is_int()
        || matches!(runtime.tag(value), tag::CUSTOM | tag::ABSTRACT)
    {
        return get_key(runtime, ephemeron, key);
    }
    runtime.duplicate(value)?.some(runtime)
}

fn has_key(runtime: &mut Runtime, ephemeron: Value, key: i32) -> bool {
    runtime.field(ephemeron, slot(key)) != ABSENT
}

fn set_key(runtime: &mut Runtime, ephemeron: Value, key: i32, value: Value) {
    runtime.init_field(ephemeron, slot(key), value);
}

fn unset_key(runtime: &mut Runtime, ephemeron: Value, key: i32) {
    set_key(runtime, ephemeron, key, ABSENT);
}

fn blit_keys(runtime: &mut Runtime, from: Value, from_key: i32, to: Value, to_key: i32, len: i32) {
    runtime.move_words(
        from.address_of(slot(from_key)),
        to.address_of(slot(to_key)),
        len as u32,
    );
}

fn get_data(runtime: &mut Runtime, ephemeron: Value) -> Result<Value> {
    get_key(runtime, ephemeron, AS_KEY)
}

fn copy_data(runtime: &mut Runtime, ephemeron: Value) -> Result<Value> {
    copy_key(runtime, ephemeron, AS_KEY)
}

fn has_data(runtime: &mut Runtime, ephemeron: Value) -> bool {
    has_key(runtime, ephemeron, AS_KEY)
}

fn set_data(runtime: &mut Runtime, ephemeron: Value, value: Value) {
    set_key(runtime, ephemeron, AS_KEY, value);
}

fn unset_data(runtime: &mut Runtime, ephemeron: Value) {
    unset_key(runtime, ephemeron, AS_KEY);
}

fn blit_data(runtime: &mut Runtime, from: Value, to: Value) {
    set_data(runtime, to, runtime.field(from, DATA));
}

fn watch(runtime: &mut Runtime, function: Value, value: Value, passes_value: bool) -> Result<()> {
    let is_refused = |tag| {
        matches!(tag, tag::LAZY | tag::FORWARD | tag::FLOAT)
            || tag == tag::FORCING && runtime.is_at_least(500)
    };
    if value.is_int() || is_refused(runtime.tag(value)) {
        return Err(runtime.invalid_argument("Gc.finalise"));
    }
    if runtime.is_in_heap(value) {
        let finaliser = runtime.block(
            tag::ABSTRACT,
            [Value::UNIT, function, value, Value::bool(passes_value)],
        )?;
        link(runtime, WATCHED, finaliser);
    }
    Ok(())
}

fn finalise(runtime: &mut Runtime, function: Value, value: Value) -> Result<()> {
    watch(runtime, function, value, true)
}

fn finalise_last(runtime: &mut Runtime, function: Value, value: Value) -> Result<()> {
    watch(runtime, function, value, false)
}

/// The next finaliser's function and argument, or unit while none is due or one is running.
fn start_finaliser(runtime: &mut Runtime, (): ()) -> Result<Value> {
    let first = runtime.weak_lists[DUE];
    if first.is_int() || runtime.field(first, FUNCTION) == ABSENT {
        return Ok(Value::UNIT);
    }
    let call = runtime.block(
        0,
        [runtime.field(first, FUNCTION), runtime.field(first, VALUE)],
    )?;
    runtime.init_field(first, FUNCTION, ABSENT);
    runtime.init_field(first, VALUE, Value::UNIT);
    Ok(call)
}

fn end_finaliser(runtime: &mut Runtime, (): ()) {
    let first = runtime.weak_lists[DUE];
    if first.is_block() && runtime.field(first, FUNCTION) == ABSENT {
        runtime.weak_lists[DUE] = runtime.field(first, NEXT);
    }
}

crate::primitives! {
    for System;
    create(Int) -> Any, World = "caml_ephe_create" | "caml_weak_create" as ObserveLifetimes and Needs(Weak);
    get_key(Escape, Int) -> Any, World = "caml_ephe_get_key" | "caml_weak_get";
    copy_key(Escape, Int) -> Any, World = "caml_ephe_get_key_copy" | "caml_weak_get_copy" as CopyEscaped;
    has_key(Escape, Int) -> Bool, World = "caml_ephe_check_key" | "caml_weak_check";
    set_key(Escape, Int, Escape) -> Unit, World = "caml_ephe_set_key";
    unset_key(Escape, Int) -> Unit, World = "caml_ephe_unset_key";
    blit_keys(Escape, Int, Escape, Int, Int) -> Unit, World = "caml_ephe_blit_key" | "caml_weak_blit";
    get_data(Escape) -> Any, World = "caml_ephe_get_data";
    copy_data(Escape) -> Any, World = "caml_ephe_get_data_copy" as CopyEscaped;
    has_data(Escape) -> Bool, World = "caml_ephe_check_data";
    set_data(Escape, Escape) -> Unit, World = "caml_ephe_set_data";
    unset_data(Escape) -> Unit, World = "caml_ephe_unset_data";
    blit_data(Escape, Escape) -> Unit, World = "caml_ephe_blit_data";
    finalise(Escape, Escape) -> Unit, World = "caml_final_register" as RegisterFinaliser and ObserveLifetimes and Needs(Weak);
    finalise_last(Escape, Escape) -> Unit, World = "caml_final_register_called_without_value" as RegisterFinaliser and ObserveLifetimes and Needs(Weak);
    start_finaliser(Unit) -> Any, World = "ocaml_riot_finaliser_due" as StartFinaliser;
    end_finaliser(Unit) -> Unit, World = "ocaml_riot_finaliser_done" | "caml_final_release" as EndFinaliser;
}
