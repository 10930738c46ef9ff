# Everything is an expression, and a block's value is its last one.
fn fibonacci(n) { if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) } }
print("fibonacci(30) = " + fibonacci(30))

# Integers grow as they need to.
fn factorial(n) {
  let product = 1
  while n > 1 {
    product = product * n
    n = n - 1
  }
  product
}
print("factorial(20) = " + factorial(20))
print("factorial(30) = " + factorial(30))

# `return` and `break` leave early.
fn is_prime(n) {
  let divisor = 2
  while divisor * divisor <= n {
    if n % divisor == 0 { return false }
    divisor = divisor + 1
  }
  n >= 2
}
let candidate = 1_000_000_000
while true {
  if is_prime(candidate) { break }
  candidate = candidate + 1
}
print("the first prime of ten digits is " + candidate)

# Functions are values.
fn sum(term, count) {
  let total = 0
  while count > 0 {
    total = total + term(count)
    count = count - 1
  }
  total
}
fn square(n) { n * n }
print("squares: " + sum(square, 100_000) + ", factorials: " + sum(factorial, 25))
