//! A figure beside its target, as one cell of a table.

pub fn at_least(figure: f64, target: f64) -> String {
    cell(figure, &format!("≥ {target}"), figure >= target)
}

pub fn at_most(figure: f64, target: f64) -> String {
    cell(figure, &format!("≤ {target}"), figure <= target)
}

fn cell(figure: f64, target: &str, is_met: bool) -> String {
    format!("{figure:.1} ({target}{})", if is_met { "" } else { ", **missed**" })
}
