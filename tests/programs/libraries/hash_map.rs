// `step` is called once in each step. With an argument, it forgets to remove its entries.
use std::collections::HashMap;

#[inline(never)]
fn step(map: &mut HashMap<u64, [u64; 4]>, number: u64, forgets: bool) {
    for key in number * 50..(number + 1) * 50 {
        map.insert(key, [key; 4]); /* FAULT */
    }
    if !forgets {
        map.clear();
    }
}

fn main() {
    let forgets = std::env::args().count() > 1;
    let mut map = HashMap::new();
    for number in 0..200 {
        step(&mut map, number, forgets);
    }
    println!("{}", map.len());
}
