//! What the collector, effects and float loops cost, on the programs of `bench/runtime/`.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use testkit::toolchains::Version;

use super::Bench;
use super::measure::{self, Firmware, MEMORY, Peer, Subject};
use super::record::Figure;
use super::table::{grouped, ratio};

/// A count of instructions, with what it is and what it comes to.
struct Row {
    name: String,
    instructions: u64,
    remark: String,
    /// The most instructions that it may take.
    limit: u64,
}

type Experiment = fn(&Bench) -> Result<Vec<Row>>;

const EXPERIMENTS: [(&str, Experiment); 4] = [
    ("pauses", pauses),
    ("old_data", old_data),
    ("effects", effects),
    ("float_loop", float_loop),
];

const COLLECTOR: &[&str] = &["runtime/collector"];
const SCATTERED: &[&str] = &["runtime/scattered"];

/// The longest collection, with nine tenths of the arena live and changing. That is too much for short pauses.
fn pauses(bench: &Bench) -> Result<Vec<Row>> {
    let pause = |(shape, kilobytes): (&str, u32)| {
        let memory = kilobytes << 10;
        let (live, words) = (memory / 10 * 9, u64::from(memory / 4));
        let (source, input, limit) = match shape {
            // Short pauses leave a list's cells out of order.
            "lists" => (
                COLLECTOR,
                format!("{live}\n1\n1000\n"),
                words * if kilobytes > 16 { 50 } else { 25 },
            ),
            _ => (SCATTERED, format!("{shape}\n{live}\n"), u64::MAX),
        };
        let compiled = measure::compile(source, bench.ocaml)?;
        let run = Firmware::new(bench, &compiled, memory)?.run(&input)?;
        let expected = Peer::ocamlrun(source)?.run(&input)?.output;
        ensure!(run.output == expected, "it printed {}", run.output);
        let longest = run.collector.longest;
        Ok(Row {
            name: format!("Longest pause, {kilobytes} KB arena, 90% live as {shape}"),
            instructions: longest,
            remark: format!("{:.1} per word", ratio(longest, words)),
            limit,
        })
    };
    let heaps = [
        ("lists", 16),
        ("lists", 64),
        ("lists", 200),
        ("tree", 64),
        ("scattered cells", 64),
    ];
    heaps.into_par_iter().map(pause).collect()
}

/// Short-lived allocation in an empty arena, and beside old data.
fn old_data(bench: &Bench) -> Result<Vec<Row>> {
    let firmware = Firmware::new(bench, &measure::compile(COLLECTOR, bench.ocaml)?, MEMORY)?;
    let peer = Peer::ocamlrun(COLLECTOR)?;
    let cost = |kilobytes: u32| {
        let (parameters, n) = (format!("{}\n0\n", kilobytes << 10), 10_000);
        let pair = firmware
            .pair(&parameters, n)?
            .checked(peer.pair(&parameters, n)?.outputs())?;
        anyhow::Ok(pair.instructions())
    };
    let (empty, crowded) = (cost(0)?, cost(48)?);
    Ok(vec![
        Row {
            name: "10,000 short lists, empty 64 KB arena".into(),
            instructions: empty,
            remark: String::new(),
            limit: u64::MAX,
        },
        Row {
            name: "10,000 short lists, beside 48 KB of old data".into(),
            instructions: crowded,
            remark: format!("{:.2} times as many", ratio(crowded, empty)),
            limit: 2 * empty,
        },
    ])
}

fn effects(bench: &Bench) -> Result<Vec<Row>> {
    let cost = |is_native: bool| {
        let mut compiled = measure::compile(&["runtime/effects"], Version::V5_3)?;
        compiled.translate(|_, _| is_native, Default::default())?;
        let firmware = Firmware::new(bench, &compiled, MEMORY)?;
        let pair = firmware.pair("", 10_000)?.checked(["10000", "20000"])?;
        anyhow::Ok(pair.instructions() / 10_000)
    };
    let interpreted = cost(false)?;
    Ok(vec![
        Row {
            name: "perform and continue, OCaml 5.3".into(),
            instructions: interpreted,
            remark: "with handler and loop".into(),
            limit: 200,
        },
        Row {
            name: "perform and continue, native".into(),
            instructions: cost(true)?,
            remark: String::new(),
            limit: interpreted,
        },
    ])
}

/// In an arena this small, any allocation in the loop soon shows as collections.
fn float_loop(bench: &Bench) -> Result<Vec<Row>> {
    let (source, n) = (["runtime/float_loop"], 100);
    let firmware = Firmware::new(bench, &measure::compile(&source, bench.ocaml)?, 2048)?;
    let pair = firmware
        .pair("", n)?
        .checked(Peer::ocamlrun(&source)?.pair("", n)?.outputs())?;
    Ok(vec![Row {
        name: "Collector in a float loop, 2 KB arena".into(),
        instructions: pair.cost(|run| run.collector.cycles),
        remark: format!("{} collections", pair.cost(|run| run.collector.count)),
        limit: 0,
    }])
}

pub fn run(bench: &Bench) -> Result<Vec<Figure>> {
    let wanted = EXPERIMENTS
        .par_iter()
        .filter(|(name, _)| bench.wants("runtime", name));
    let rows = wanted
        .map(|(name, experiment)| experiment(bench).with_context(|| format!("{name} failed")));
    let rows: Vec<Row> = rows
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect();
    let cells = |row: &Row| {
        vec![
            row.name.clone(),
            grouped(row.instructions),
            row.remark.clone(),
        ]
    };
    bench.show(
        "Collector and effects",
        "Measure|Instructions|",
        &rows.iter().map(cells).collect::<Vec<_>>(),
    );
    let figure = |row: &Row| {
        Figure::instructions(&format!("runtime/{}", row.name), row.instructions).at_most(row.limit)
    };
    Ok(rows.iter().map(figure).collect())
}
