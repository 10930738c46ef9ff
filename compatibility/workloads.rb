# frozen_string_literal: true

# Runs parts of Ruby and its library until TruffleRuby has compiled them. CRuby must print the same.

require 'set'

ROUNDS = 4000

Point = Struct.new(:x, :y) do
  include Comparable

  def +(other) = Point.new(x + other.x, y - other.y)
  def <=>(other) = to_a <=> other.to_a
end

# Answers calls of methods that it does not have.
class Recorder
  attr_reader :calls

  def initialize
    @calls = []
    @lock = Mutex.new
  end

  def method_missing(name, *values, scale: 1)
    @lock.synchronize { @calls << [name, values.sum * scale] }
    self
  end

  def respond_to_missing?(*) = true
end

def numbers(seed)
  total = (1...40).inject(1) { |sum, step| (sum * ((seed % 7) + 2)) + step }
  [total, total >> 70, (-total).divmod(1009), (seed / 7.0).round(6), Rational(seed, 6) + Rational(1, 4), seed.gcd(360)]
end

def containers(seed)
  squares = (0...24).to_h { |index| [index, (index * seed) % 31] }
  groups = squares.group_by { |_, value| value % 4 }.transform_values(&:size)
  [squares.values.to_set.sort, groups.to_a, squares.sort_by { |key, value| [value, key] }.first(4), seed.digits.tally.to_a]
end

def text(seed)
  line = Array.new(6) { |index| format('k%<index>d=%<value>#x', index:, value: index * seed) }.join(' ')
  [line.scan(/(\w+)=(\w+)/), line.upcase.split('=')[1..2], line.gsub(/\d+/) { _1.reverse }, line.bytes.each_slice(9).map(&:sum)]
end

def objects(seed)
  points = Array.new(8) { |index| Point.new(index * seed % 11, index) }
  [points.inject(:+).to_a, points.max.to_a, Recorder.new.add(seed, 1).grow(2, scale: seed).calls]
end

def shape(value)
  case value
  in [Integer => first, *] if first.even? then :even
  in { size: 1.. } then :sized
  else :other
  end
end

def control(seed)
  failures = 0
  (seed..).lazy.map { _1 * 3 }.select(&:odd?).first(8).each do |step|
    failures += [1, 2, 3].fetch(step % 4) / (step % 5)
  rescue IndexError, ZeroDivisionError => e
    failures += e.class.name.size
  ensure
    failures ^= 1
  end
  [failures, catch(:found) { 9.times { throw :found, _1 if _1 == seed % 11 } }, shape([seed]), shape({ size: seed % 2 })]
end

%i[numbers containers text objects control].each do |name|
  digest = (0...ROUNDS).inject(0) { |sum, round| ((sum * 31) + send(name, round).inspect.sum) % 1_000_003 }
  puts "#{name} #{digest}"
end
