"""Runs parts of Python and its library until GraalPy has compiled them. CPython must print the same."""

import dataclasses
import functools
import heapq
import itertools
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction

ROUNDS = 4000


def tuples(n: int) -> object:
    wide = (n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7, n + 8, n + 9)
    mixed = [n, "a", 1.5, None, n, n, n, n, n, (n,)]
    first, *rest = wide
    return (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), tuple(mixed), first, rest[::-2], wide + wide


def numbers(n: int) -> object:
    total, ratio = 1, 0.0
    for i in range(1, 40):
        total = total * (n % 7 + 2) + i
        ratio += i / (n + 1)
    return total, total >> 70, divmod(-total, 1009), round(ratio, 6), Fraction(n, 6) + Fraction(1, 4)


def containers(n: int) -> object:
    squares = {i: (i * n) % 31 for i in range(24)}
    heap = [(value, key) for key, value in squares.items()]
    heapq.heapify(heap)
    return [heapq.heappop(heap) for _ in range(4)], sorted(set(squares.values())), Counter(str(n**3)).most_common(2)


def text(n: int) -> object:
    line = " ".join(f"k{i}={i * n:#x}" for i in range(6))
    pairs = dict(re.findall(r"(\w+)=(\w+)", line))
    return json.loads(json.dumps(pairs)), line.upper().split("=")[1:3], line.encode()[::5]


@dataclasses.dataclass(frozen=True, order=True)
class Point:
    x: int
    y: int

    def __add__(self, other: "Point") -> "Point":
        return Point(self.x + other.x, self.y - other.y)


def objects(n: int) -> object:
    points = [Point(i * n % 11, i) for i in range(8)]
    return functools.reduce(lambda a, b: a + b, points), max(points)


def collatz(n: int) -> Iterator[int]:
    while n != 1:
        yield n
        n = n // 2 if n % 2 == 0 else 3 * n + 1


def control(n: int) -> object:
    failures = 0
    for step in itertools.islice(collatz(n + 2), 30):
        try:
            failures += [1, 2, 3][step % 4] // (step % 3)
        except (IndexError, ZeroDivisionError) as error:
            failures += len(type(error).__name__)
        finally:
            failures ^= 1
    return failures


WORKLOADS: list[Callable[[int], object]] = [tuples, numbers, containers, text, objects, control]

for workload in WORKLOADS:
    digest = 0
    for round_number in range(ROUNDS):
        digest = zlib.crc32(repr(workload(round_number)).encode(), digest)
    print(workload.__name__, digest)
