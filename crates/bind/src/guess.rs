//! What C's types do not say, and a header's names and comments hint at: how far a pointer reaches,
//! and for how long it is used. docs/bind.md gives these rules to the user.

use crate::comment::Direction;
use crate::header::{Function, Header, Kind, Type, Variable};
use crate::number::Number;

const STRONG_LENGTHS: &str = "len length size sz nbytes";
const WEAK_LENGTHS: &str =
    "n count cnt num number numof nmemb amount bytes blocks items elements capacity room";
const POSITIONS: &str = "offset off pos position index idx i addr address start at from to";
const ARRAYS: &str = "buf buff buffer array arr table list vals values samples pixels items elements \
    bytes block vector positions touches channels dst src readings results coefficients axes xyz rgb matrix";
const BYTE_ARRAYS: &str = "data dest addr address eui key payload id uid uuid mac out output in input \
    result res digest hash p ptr mem name str hdr header state serial version rom nonce iv tag signature \
    frame packet pkt msg message text line page sector image bitmap";
/// What a parameter's description says of an array of numbers. One struct may be a vector too.
const ARRAY_PHRASES: &str = "vector,be able to hold,space for,room for,per axis,string,characters,\
    elements,items,entries,samples";

const CONTEXTS: &str =
    "args argument cookie opaque priv private userdata closure param cb callback";

/// The words of a name, in lower case and without the digits that end them.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((after_lower && letter.is_uppercase()).then_some('_'));
        spaced.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    let words = spaced
        .split('_')
        .map(|it| it.trim_end_matches(char::is_numeric));
    words.filter(|it| !it.is_empty()).map(Into::into).collect()
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn has_word(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| is_among(word, list))
}

fn has_ending(name: &str, list: &str) -> bool {
    let ends = |word: &String| list.split(' ').any(|ending| word.ends_with(ending));
    words(name).iter().any(ends)
}

/// Whether a word is a weak length, as `count` and `nblocks` are.
fn counts(word: &str) -> bool {
    is_among(word, WEAK_LENGTHS) || word.len() > 4 && word.starts_with('n') && word.ends_with('s')
}

/// Whether it is an integer that says how large something is. A weak one may count anything.
pub fn is_length(parameter: &Variable, may_be_weak: bool) -> bool {
    let Variable { name, kind, .. } = parameter;
    let is_size = kind.unqualified().ends_with("size_t") && !has_word(name, POSITIONS);
    let is_weak = || words(name).iter().any(|it| counts(it)) || has_ending(name, "count num");
    is_integer(kind) && (is_size || has_ending(name, STRONG_LENGTHS) || may_be_weak && is_weak())
}

/// Whether `next` is the length of what `pointer` leads to, and not of something else that it names.
pub fn is_length_of(next: &Variable, pointer: &Variable) -> bool {
    let is_text = |it: &Type| it.is_const && it.number() == Some(Number::Char);
    let is_text = pointer.kind.target().is_some_and(is_text);
    let is_fitting = |word: &String| {
        let neutral = [STRONG_LENGTHS, WEAK_LENGTHS, ARRAYS, "max data byte of"];
        neutral.iter().any(|list| is_among(word, list))
            || pointer.name.to_lowercase().contains(word)
    };
    let words = words(&next.name);
    is_length(next, !is_text) && (words.len() <= 1 || words.iter().all(is_fitting))
}

/// Whether a pointer leads to several elements, and not to one result.
pub fn is_array(pointer: &Variable, element: &Type) -> bool {
    let (name, text) = (&pointer.name, &pointer.comment.description);
    let is_byte = element.bytes == 1 && element.number() == Some(Number::int(8, false));
    let suggests_bytes = || {
        words(name).is_empty()
            || has_word(name, BYTE_ARRAYS)
            || text.contains("buffer")
            || text.contains("bytes")
    };
    let suggests_numbers = || {
        ARRAY_PHRASES.split(',').any(|phrase| text.contains(phrase))
            || text.is_empty() && has_word(name, "data")
    };
    let is_listed = has_word(name, ARRAYS)
        || has_ending(name, "buf")
        || text.contains("array")
        || element.number().is_some() && suggests_numbers();
    matches!(pointer.kind.kind, Kind::Array(..))
        || !has_ending(name, STRONG_LENGTHS) && (is_listed || is_byte && suggests_bytes())
}

/// Whether a function has a length that follows no pointer, and so may be that of any.
pub fn has_loose_length(function: &Function) -> bool {
    let is_data = |it: &Variable| it.kind.target().is_some_and(|to| to.key().is_none());
    let is_loose = |(index, it): (usize, &Variable)| {
        let before = index.checked_sub(1).map(|it| &function.parameters[it]);
        let is_taken = |before: &Variable| is_data(before) && is_length_of(it, before);
        // A bare `n` is as often a number to compute with.
        is_length(it, it.name != "n") && !before.is_some_and(is_taken)
    };
    function.parameters.iter().enumerate().any(is_loose)
}

/// Whether a pointer to a struct leads to several. A function's first is mostly its descriptor.
pub fn is_struct_array(function: &Function, index: usize, element: &Type) -> bool {
    let (pointer, next) = (
        &function.parameters[index],
        function.parameters.get(index + 1),
    );
    let is_plural = pointer.name.ends_with('s') && !has_word(&pointer.name, "params status bus");
    let is_counted = next.is_some_and(|next| is_length_of(next, pointer));
    matches!(pointer.kind.kind, Kind::Array(..))
        || is_plural && has_loose_length(function)
        || match index {
            0 => is_counted && (is_plural || is_array(pointer, element)),
            _ => is_counted || is_array(pointer, element),
        }
}

/// Whether a `void *` is only handed on to a callback, and is not memory that C uses itself.
pub fn is_context(pointer: &Variable, next: Option<&Variable>) -> bool {
    let is_counted = next.is_some_and(|next| is_length_of(next, pointer));
    is_handle(pointer) && !has_word(&pointer.name, "dev handle ptr")
        || !is_counted && (pointer.name.is_empty() || has_word(&pointer.name, CONTEXTS))
}

/// Whether C reads a number that it gets a pointer to, as well as writing it.
pub fn is_read(pointer: &Variable, follows_buffer: bool) -> bool {
    match pointer.comment.direction {
        Direction::Unknown => follows_buffer && has_ending(&pointer.name, STRONG_LENGTHS),
        direction => direction != Direction::Out,
    }
}

/// Whether a `void *` stands for an object of C's, and not for bytes.
pub fn is_handle(pointer: &Variable) -> bool {
    has_word(&pointer.name, "arg ctx context dev handle ptr user")
}

pub fn is_data_pointer(kind: &Type) -> bool {
    let is_data = |it: &Type| !matches!(it.kind, Kind::Struct(_) | Kind::Function(..));
    matches!(&kind.kind, Kind::Pointer(target) if is_data(target))
}

pub fn has_elements(kind: &Type) -> bool {
    is_data_pointer(kind) || matches!(kind.kind, Kind::Array(..))
}

/// Whether it is an integer that may count. An enum does not.
pub fn is_integer(kind: &Type) -> bool {
    matches!(kind.number(), Some(Number::Int(..) | Number::Int32 { .. }))
        && kind.enumerators.is_empty()
}

fn struct_pointer(kind: &Type) -> Option<&str> {
    kind.target()?.key()
}

/// The parameter, if any, that may be an index into the elements of a struct that the function gets.
pub fn index_into_struct(header: &Header, function: &Function) -> Option<usize> {
    let mut keys = (function.parameters.iter()).filter_map(|it| struct_pointer(&it.kind));
    let is_index = |it: &Variable| is_integer(&it.kind) && has_word(&it.name, "index idx");
    // RIOT's `*_setup` get the index of their parameters, which only names the device.
    let may_have_one =
        keys.any(|key| header.has_field(key, &has_elements)) && !has_word(&function.name, "setup");
    (function.parameters.iter().position(is_index)).filter(|_| may_have_one)
}

/// Whether a function may go on using a buffer after it has returned.
pub fn keeps_buffers(header: &Header, function: &Function, is_text: bool) -> bool {
    let name = &function.name;
    let first = function.parameters.first();
    let device = first.and_then(|first| struct_pointer(&first.kind));
    let has_place = device.is_some_and(|key| header.has_field(key, &is_data_pointer));
    let sets_up = has_word(name, "init setup start register attach open")
        || has_word(name, "set") && has_word(name, "buf buffer name");
    let goes_on = has_word(name, "async nb nonblocking play dma");
    has_place && sets_up || !is_text && (goes_on || struct_pointer(&function.result).is_some())
}

/// Whether a function only fills in the struct that this parameter points to, which is no descriptor.
pub fn is_struct_result(header: &Header, function: &Function, index: usize, key: &str) -> bool {
    let parameter = &function.parameters[index];
    let is_descriptor = has_word(&parameter.name, "dev device ctx")
        || index == 0 && has_word(&function.name, "init setup create open new start");
    let mut fields = header.structs.keys().flat_map(|key| header.fields(key));
    let is_kept =
        fields.any(|it| matches!(&it.kind.kind, Kind::Pointer(to) if to.key() == Some(key)));
    parameter.comment.direction == Direction::Out
        && header.is_flat(key)
        && !has_loose_length(function)
        && !is_descriptor
        && !is_kept
}

/// Whether a function may free a struct, because another of the header hands such structs out.
pub fn frees(header: &Header, function: &Function, key: &str) -> bool {
    let mut results = header.functions.iter().map(|other| &other.result);
    has_ending(&function.name, "free destroy delete close closedir release")
        && results.any(|result| struct_pointer(result) == Some(key))
}
