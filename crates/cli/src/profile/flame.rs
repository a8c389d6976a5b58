//! Draws a flame graph: a box for each function, as wide as its time and on top of its caller's.

use std::collections::BTreeMap;

const WIDTH: f64 = 1200.0;
const ROW: usize = 18;
/// Of a character, in the font below.
const ADVANCE: f64 = 7.3;

#[derive(Default)]
struct Node {
    time: f64,
    callees: BTreeMap<String, Node>,
}

/// `text` as XML character data.
fn escape(text: impl Iterator<Item = char>) -> String {
    text.map(|c| match c {
        '&' => "&amp;".into(),
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        _ if c.is_control() => "?".into(),
        _ => c.to_string(),
    })
    .collect()
}

/// Each sample is a chain of calls, the outermost first, and its time.
pub fn draw(samples: impl Iterator<Item = (Vec<String>, f64)>) -> String {
    let mut root = Node::default();
    for (stack, time) in samples {
        root.time += time;
        stack.into_iter().fold(&mut root, |node, name| {
            let callee = node.callees.entry(name).or_default();
            callee.time += time;
            callee
        });
    }
    let (mut boxes, mut rows) = (String::new(), 1);
    let mut pending = vec![("all", &root, 0.0, 1)];
    while let Some((name, node, mut x, row)) = pending.pop() {
        let share = node.time / root.time.max(f64::MIN_POSITIVE);
        let (width, y) = (WIDTH * share, -((row * ROW) as i64));
        if width < 0.2 {
            continue;
        }
        rows = rows.max(row);
        let hue = name
            .bytes()
            .fold(0, |hue, byte| (31 * hue + u32::from(byte)) % 53);
        let label = escape(name.chars().take(((width - 6.0) / ADVANCE) as usize));
        boxes += &format!(
            "<g transform=\"translate({x:.1},{y})\"><title>{} ({:.1}%)</title>\
             <rect width=\"{width:.1}\" height=\"{ROW}\" fill=\"hsl({hue},85%,65%)\" stroke=\"white\"/>\
             <text x=\"3\" y=\"13\">{label}</text></g>\n",
            escape(name.chars()),
            100.0 * share,
        );
        for (name, callee) in &node.callees {
            pending.push((name, callee, x, row + 1));
            x += WIDTH * callee.time / root.time;
        }
    }
    let height = rows * ROW;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 -{height} {WIDTH} {height}\" \
         font-family=\"monospace\" font-size=\"12\">\n{boxes}</svg>\n"
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn boxes_are_as_wide_as_their_time_and_names_stay_text() {
        let stack = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
        let svg = super::draw(
            [
                (stack(&["Main", "Main.(<&>)"]), 3.0),
                (stack(&["Main"]), 1.0),
            ]
            .into_iter(),
        );
        assert!(
            svg.contains("<title>Main (100.0%)</title><rect width=\"1200.0\""),
            "{svg}"
        );
        assert!(
            svg.contains("<title>Main.(&lt;&amp;&gt;) (75.0%)</title><rect width=\"900.0\""),
            "{svg}"
        );
    }
}
