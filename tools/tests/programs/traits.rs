// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
//! Generic code and closures, on top of the standard library.
use std::collections::BTreeMap;

fn main() {
    let lengths: BTreeMap<_, _> = std::env::args().map(|word| (word.len(), word)).collect();

    println!("{:?}", lengths);
}
