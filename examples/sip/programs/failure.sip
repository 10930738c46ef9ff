# Fails on purpose, long after its functions are compiled. The stack trace still shows each of them.
fn share(amount, people) { amount / people }

fn pay(people) { share(1_000_000, people) + 1 }

let people = 1_000_000
let paid = 0
while true {
  paid = paid + pay(people)
  people = people - 1
  if people == 0 { print("paid " + paid) }
}
