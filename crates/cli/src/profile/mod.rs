//! What a watched run on the simulated board cost, in the program's own terms.
//!
//! Instructions and bytes are exact. Time is the host's: each primitive's is measured, and the rest
//! of the run is shared evenly among the instructions. Waiting and input or output count for nothing.

mod flame;
pub(crate) mod watch;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::iter::successors;

use ocaml_riot_compiler::Compiled;
use ocaml_riot_sim::Options;
use ocaml_riot_vm::Effect;
use ocaml_riot_vm::host::Settings;
use watch::{Spot, Watcher};

/// How many rows a table has.
const ROWS: usize = 15;

pub struct Profile<'a> {
    compiled: &'a Compiled,
    watcher: Watcher,
    /// The location from each position on.
    changes: Vec<(u32, u32)>,
}

/// A line of source that is being run, or a primitive.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Frame {
    function: String,
    /// File and line.
    line: Option<String>,
}

impl Frame {
    fn is_the_programs_own(&self) -> bool {
        let unit = self.function.split('.').next().unwrap_or_default();
        self.line.is_some()
            && unit != "Stdlib"
            && !unit.starts_with("Camlinternal")
            && !unit.starts_with("Riot_")
    }
}

#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    /// With what it calls.
    total_seconds: f64,
    steps: u64,
    bytes: u64,
}

impl Cost {
    fn add(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.steps += other.steps;
        self.bytes += other.bytes;
    }
}

/// The program's own line that is innermost in a stack, which is what its author can change.
fn own_line(stack: &[Frame]) -> String {
    match stack
        .iter()
        .find(|frame| frame.is_the_programs_own())
        .or(stack.first())
    {
        Some(Frame {
            function,
            line: Some(line),
        }) => format!("{line} ({function})"),
        Some(Frame { function, .. }) => function.clone(),
        None => "(start and end)".into(),
    }
}

impl<'a> Profile<'a> {
    /// Runs `compiled` on the simulated board, and gives its exit status too.
    pub fn of(
        compiled: &'a Compiled,
        settings: &Settings,
        options: Options,
    ) -> io::Result<(i32, Self)> {
        Self::watch(compiled, settings, options, false)
    }

    /// [`Self::of`], with what [`Self::write_memory`] needs if it `measures_memory`.
    pub fn watch(
        compiled: &'a Compiled,
        settings: &Settings,
        options: Options,
        measures_memory: bool,
    ) -> io::Result<(i32, Self)> {
        let mut watcher = Watcher::new(measures_memory);
        let status = crate::simulator::run(&compiled.image(), settings, options, &mut watcher)?;
        let changes = compiled.source_map().changes().collect();
        Ok((
            status,
            Self {
                compiled,
                watcher,
                changes,
            },
        ))
    }

    /// The instructions that ran in each function of the image, in their order there.
    pub fn steps_by_function(&self) -> Vec<u64> {
        let starts: Vec<_> = self.compiled.function_starts().collect();
        let mut steps = vec![0; starts.len()];
        for spot in &self.watcher.spots {
            steps[starts.partition_point(|&start| start <= spot.position) - 1] += spot.steps;
        }
        steps
    }

    /// The innermost frame first.
    fn stack(&self, spot: &Spot) -> Vec<Frame> {
        let (table, calls) = (self.compiled.source_map(), &self.watcher.calls);
        let callers = successors(Some(spot.call), |&call| Some(calls[call].caller))
            .take_while(|&call| call != 0);
        let positions = [spot.position]
            .into_iter()
            .chain(callers.map(|call| calls[call].position));
        let locations = positions.filter_map(|position| {
            self.changes[..self
                .changes
                .partition_point(|&(start, _)| start <= position)]
                .last()
        });
        let frame = |location| {
            let location = table.location(location);
            let file = String::from_utf8_lossy(location.file);
            Frame {
                function: String::from_utf8_lossy(location.function).into(),
                line: (location.line > 0).then(|| format!("{file}:{}", location.line)),
            }
        };
        locations
            .flat_map(|&(_, location)| table.chain(location))
            .map(frame)
            .collect()
    }

    /// Each stack that ran, and its cost.
    fn samples(&self) -> Vec<(Vec<Frame>, Cost)> {
        let spots = &self.watcher.spots;
        let in_primitives = spots
            .iter()
            .filter_map(|spot| Some(spot.primitive?.1))
            .sum();
        let steps: u64 = spots.iter().map(|spot| spot.steps).sum();
        let step = self
            .watcher
            .elapsed
            .saturating_sub(in_primitives)
            .as_secs_f64()
            / steps.max(1) as f64;
        let primitives: Vec<_> = ocaml_riot_vm::prims::table()
            .copied()
            .chain(ocaml_riot_sim::externals())
            .collect();
        let mut samples = Vec::new();
        for spot in spots {
            let mut stack = self.stack(spot);
            let mut cost = Cost {
                seconds: step * spot.steps as f64,
                steps: spot.steps,
                bytes: spot.allocated_bytes,
                ..Cost::default()
            };
            if let Some((number, time)) = spot.primitive {
                // An external of the application's own is in no table.
                let primitive = primitives.get(usize::from(number));
                if primitive.is_none_or(|primitive| primitive.effect != Effect::World) {
                    cost.seconds += time.as_secs_f64();
                    let function = primitive
                        .map_or("(external)", |primitive| primitive.names[0])
                        .into();
                    stack.insert(
                        0,
                        Frame {
                            function,
                            line: None,
                        },
                    );
                }
            }
            samples.push((stack, cost));
        }
        samples
    }

    /// Writes a table by function and one by line.
    pub fn write_costs(&self, out: &mut impl Write) -> io::Result<()> {
        let (mut functions, mut lines) = (BTreeMap::<_, Cost>::new(), BTreeMap::<_, Cost>::new());
        let mut all = Cost::default();
        for (stack, cost) in self.samples() {
            all.add(cost);
            lines.entry(own_line(&stack)).or_default().add(cost);
            let mut names: Vec<_> = stack.into_iter().map(|frame| frame.function).collect();
            if let Some(innermost) = names.first() {
                functions.entry(innermost.clone()).or_default().add(cost);
            }
            names.sort();
            names.dedup();
            for name in names {
                functions.entry(name).or_default().total_seconds += cost.seconds;
            }
        }
        writeln!(
            out,
            "Profile: {} instructions, {} bytes allocated",
            all.steps, all.bytes
        )?;
        let percent = |seconds: f64| {
            format!(
                "{:.1}%",
                100.0 * seconds / all.seconds.max(f64::MIN_POSITIVE)
            )
        };
        for (rows, total, title) in [
            (functions, "total", "function"),
            (lines, "", "line, with the library code that it calls"),
        ] {
            writeln!(
                out,
                "\n{:>6} {total:>6} {:>12} {:>11}  {title}",
                "time", "instructions", "allocated"
            )?;
            let mut rows = Vec::from_iter(rows);
            rows.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
            for (index, (name, cost)) in rows.into_iter().enumerate() {
                // What allocates much is shown however quick it is.
                if index < ROWS || cost.bytes > all.bytes / 20 {
                    let time = percent(cost.seconds);
                    let total = if total.is_empty() {
                        String::new()
                    } else {
                        percent(cost.total_seconds)
                    };
                    writeln!(
                        out,
                        "{time:>6} {total:>6} {:12} {:11}  {name}",
                        cost.steps, cost.bytes
                    )?;
                }
            }
        }
        Ok(())
    }

    /// An SVG picture of the time in each chain of calls.
    pub fn flame_graph(&self) -> String {
        let samples = self.samples().into_iter();
        flame::draw(samples.map(|(stack, cost)| {
            (
                stack
                    .into_iter()
                    .rev()
                    .map(|frame| frame.function)
                    .collect(),
                cost.seconds,
            )
        }))
    }

    /// Writes the summary of memory, and if `by_site` where what was live at the peak came from.
    pub fn write_memory(&self, by_site: bool, out: &mut impl Write) -> io::Result<()> {
        let mut summary = Vec::new();
        self.watcher
            .report
            .write(None, &mut |bytes| summary.extend(bytes));
        out.write_all(&summary)?;
        writeln!(
            out,
            "This run needs OCAML_MEMORY = {}K",
            self.watcher.needed_bytes().div_ceil(1024)
        )?;
        writeln!(
            out,
            "It avoids long pauses with OCAML_MEMORY = {}K",
            self.watcher.unhurried_bytes().div_ceil(1024)
        )?;
        if !by_site {
            return Ok(());
        }
        let mut sites = HashMap::<_, [u32; 2]>::new();
        for spot in self.watcher.spots.iter().filter(|spot| spot.live[0] > 0) {
            let [blocks, bytes] = sites.entry(own_line(&self.stack(spot))).or_default();
            (*blocks, *bytes) = (*blocks + spot.live[0], *bytes + spot.live[1]);
        }
        let mut sites = Vec::from_iter(sites);
        sites.sort_by(|a, b| b.1[1].cmp(&a.1[1]).then(a.0.cmp(&b.0)));
        writeln!(
            out,
            "\n{:>9} {:>7}  live at the peak, by where it was allocated",
            "bytes", "blocks"
        )?;
        for (line, [blocks, bytes]) in sites.into_iter().take(ROWS) {
            writeln!(out, "{bytes:9} {blocks:7}  {line}")?;
        }
        Ok(())
    }
}
