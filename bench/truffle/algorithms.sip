# The algorithms of Algorithms.java, line for line. That class appends the name of one, to get it as the program's value.

fn collatz(limit) {
  let total = 0
  let start = 1
  while start < limit {
    let n = start
    while n != 1 {
      n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }
      total = total + 1
    }
    start = start + 1
  }
  total
}

fn is_prime(n) {
  let divisor = 2
  while divisor * divisor <= n {
    if n % divisor == 0 { return false }
    divisor = divisor + 1
  }
  true
}

fn primes(limit) {
  let count = 0
  let n = 2
  while n < limit {
    if is_prime(n) { count = count + 1 }
    n = n + 1
  }
  count
}

fn triples(limit) {
  let total = 0
  let c = 1
  while c < limit {
    let b = 1
    while b < c {
      let a = 1
      while a < b {
        let excess = a * a + b * b - c * c
        if excess == 0 { total = total + a + b + c }
        if excess >= 0 { break }
        a = a + 1
      }
      b = b + 1
    }
    c = c + 1
  }
  total
}

fn fibonacci(n) {
  if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

fn tak(x, y, z) {
  if y >= x { z } else { tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y)) }
}

fn takeuchi(n) { tak(3 * n, 2 * n, n) }
