// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
// Work for the standard library: two threads count, sort and format words for so many seconds.
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

fn text(mut seed: u64) -> String {
    (0..20000)
        .map(|_| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            format!("{:x} ", seed >> 52)
        })
        .collect()
}

fn count(text: &str) -> usize {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_uppercase()).or_default() += 1;
    }
    let mut sorted: Vec<_> = counts.into_iter().collect();
    sorted.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    sorted.into_iter().collect::<BTreeMap<_, _>>().len()
}

fn work(end: Instant) -> usize {
    (0..).take_while(|_| Instant::now() < end).map(|seed| count(&text(seed))).sum()
}

fn main() {
    let seconds = std::env::args().nth(1).unwrap().parse().unwrap();
    let end = Instant::now() + Duration::from_secs_f64(seconds);
    let other = std::thread::spawn(move || work(end));
    println!("{}", work(end) + other.join().unwrap());
}
