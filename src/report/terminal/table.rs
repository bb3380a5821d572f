//! Columns of text.

/// The header and the rows as lines. The first `names` columns are set left, and the rest right.
pub fn align(
    header: &[&str],
    rows: impl Iterator<Item = impl Into<Vec<String>>>,
    names: usize,
) -> (String, Vec<String>) {
    let header: Vec<String> = header.iter().map(|&title| title.into()).collect();
    let rows: Vec<Vec<String>> = rows.map(Into::into).collect();
    let width = |at: usize| rows.iter().chain([&header]).map(|row| row[at].chars().count()).max();
    let widths: Vec<usize> = (0..header.len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            if column < names { format!("{cell:width$}") } else { format!("{cell:>width$}") }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    (line(&header), rows.iter().map(line).collect())
}
