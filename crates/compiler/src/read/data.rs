//! The global slots: their initial values (DATA) and their names (SYMB).

use super::error::Flaw;
use super::marshal::{Graph, Input, Item, Node, float};

/// A heap object in the executable's data. Only a forged file has cycles among them.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Block {
        tag: u8,
        fields: Vec<Item>,
    },
    String(Vec<u8>),
    Float(f64),
    FloatArray(Vec<f64>),
    Int32(i32),
    Int64(i64),
    /// A 64-bit compiler may write values that do not fit the target's 32 bits.
    Nativeint(i64),
}

/// The predefined exceptions, which every program has in its first slots.
const PREDEFINED_SLOTS: usize = 12;

/// Reads DATA into its objects and the initial value of each slot.
pub(super) fn globals(body: &[u8]) -> Result<(Vec<Datum>, Vec<Item>), Flaw> {
    let (graph, root) = Graph::load(&mut Input(body))?;
    let slots = graph.open(root).map(|(_, slots)| Vec::from_iter(slots));
    let slots = slots.filter(|slots| slots.len() >= PREDEFINED_SLOTS);
    let slots = slots.ok_or_else(|| Flaw::new("the table of globals is missing"))?;
    let nodes = graph.data().filter_map(|item| graph.open(item));
    let data = nodes.map(|(node, fields)| datum(node, fields)).collect();
    Ok((data, slots))
}

fn datum(node: Node, fields: impl Iterator<Item = Item>) -> Datum {
    match node {
        Node::Block { tag, .. } => Datum::Block {
            tag,
            fields: fields.collect(),
        },
        Node::String(bytes) => Datum::String(bytes.to_vec()),
        Node::Float(x) => Datum::Float(x),
        Node::FloatArray { bytes, big_endian } => {
            let (items, _) = bytes.as_chunks();
            Datum::FloatArray(items.iter().map(|&item| float(item, big_endian)).collect())
        }
        Node::Int32(n) => Datum::Int32(n),
        Node::Int64(n) => Datum::Int64(n),
        Node::Nativeint(n) => Datum::Nativeint(n),
    }
}

/// Reads SYMB, a `Map` from identifiers to slots.
pub(super) fn global_names(body: &[u8], slots: usize) -> Result<Vec<Option<String>>, Flaw> {
    let (graph, root) = Graph::load(&mut Input(body))?;
    names_in_map(&graph, root, slots).ok_or_else(|| Flaw::new("the symbol table is malformed"))
}

fn names_in_map(graph: &Graph, root: Item, slots: usize) -> Option<Vec<Option<String>>> {
    let mut names = vec![None; slots];
    let [_count, tree] = graph.fields(root)?;
    let mut trees = vec![tree];
    while let Some(tree) = trees.pop() {
        if let Item::Int(_) = tree {
            continue;
        }
        let [left, key, Item::Int(slot), right, _height] = graph.fields(tree)? else {
            return None;
        };
        let [name] = graph.fields(key)?;
        let name = String::from_utf8_lossy(graph.name(name)?);
        // No slot is named twice, which also ends the walk of a cyclic tree.
        if names
            .get_mut(usize::try_from(slot).ok()?)?
            .replace(name.into_owned())
            .is_some()
        {
            return None;
        }
        trees.extend([left, right]);
    }
    Some(names)
}
