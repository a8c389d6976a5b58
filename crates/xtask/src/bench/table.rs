//! Results as Markdown tables, aligned to be read in a terminal too.

/// `rows` under `heading` and the `|`-separated `columns`, or nothing if there are none.
pub fn format(heading: &str, columns: &str, rows: &[Vec<String>]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let columns: Vec<String> = columns.split('|').map(String::from).collect();
    let width = |index: usize| {
        let cells = rows
            .iter()
            .chain([&columns])
            .filter_map(|row| row.get(index));
        cells.map(|cell| cell.chars().count()).fold(3, usize::max)
    };
    let widths: Vec<usize> = (0..columns.len()).map(width).collect();
    let mut rule: Vec<_> = widths
        .iter()
        .map(|&width| "-".repeat(width - 1) + ":")
        .collect();
    rule[0] = "-".repeat(widths[0]);

    let mut text = format!("### {heading}\n\n");
    for row in [&columns, &rule].into_iter().chain(rows) {
        for (index, &width) in widths.iter().enumerate() {
            let cell = row.get(index).map_or("", String::as_str);
            text += &match index {
                0 => format!("| {cell:<width$} |"),
                _ => format!(" {cell:>width$} |"),
            };
        }
        text.push('\n');
    }
    text + "\n"
}

/// `number` with commas between its thousands.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn ratio(numerator: u64, denominator: u64) -> f64 {
    numerator as f64 / denominator as f64
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * ratio(part, whole))
}
