//! Columns of text.

/// The header and the rows as lines. The first `names` columns are set left, and the rest right.
pub fn align<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    names: usize,
) -> (String, Vec<String>) {
    let (header, rows) = (header.map(String::from), rows.collect::<Vec<_>>());
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().chain([&header]).map(|row| row[column].chars().count()).fold(0, usize::max)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < names { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    (line(&header), rows.iter().map(line).collect())
}
