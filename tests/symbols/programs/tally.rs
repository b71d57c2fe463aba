use std::collections::BTreeMap;

#[inline(never)]
fn tally<T: Ord>(items: Vec<T>) -> usize {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    counts.len()
}

fn main() {
    println!("{}", tally(std::env::args().map(|word| Some(word.len())).collect()));
}
