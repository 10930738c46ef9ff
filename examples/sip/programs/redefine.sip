# By the time `step` is redefined, the loop is compiled with the old one inlined. It must go on with the new one.
fn step(n) { n + 1 }

fn count(rounds) {
  let total = 0
  let round = 0
  while round < rounds {
    if round == rounds / 2 {
      fn step(n) { n + 1000 }
    }
    total = step(total)
    round = round + 1
  }
  total
}
print(count(4_000_000))
