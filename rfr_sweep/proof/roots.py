"""Every real root of a polynomial in an interval, isolated exactly by Descartes' rule of signs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from flint import arb, arb_poly, ctx, fmpq, fmpq_poly, fmpz, fmpz_poly


class Stretch(NamedTuple):
    """The t = (a + b x)/(c + d x) with x > 0. They rise with x, and are roots where f(x) = 0."""

    f: list[fmpz]  # coefficients, from the constant on; the first and the last are not 0
    a: fmpq
    b: fmpq
    c: fmpq
    d: fmpq

    def t_at(self, x: Any) -> Any:
        return (self.a + self.b * x) / (self.c + self.d * x)

    def above(self, cut: fmpq) -> "Stretch":
        """The part x > cut, by x → cut (1 + x)."""
        f, a, b, c, d = self
        return Stretch(_moved(f, cut), a + b * cut, b * cut, c + d * cut, d * cut)

    def below(self, cut: fmpq) -> "Stretch":
        """The part x < cut, by x → cut/(1 + 1/x). Reversing f turns x into 1/x."""
        f, a, b, c, d = self
        return Stretch(_moved(f[::-1], 1 / cut)[::-1], a, a + b * cut, c, c + d * cut)


class Root:
    """The one root in a stretch whose f changes sign once, so that f = ±(high − low).

    Neither part has a negative coefficient, and each power in `high` exceeds all those in `low`.
    So high/low grows at least as fast as x, and the root lies between any x and x low(x)/high(x).
    """

    def __init__(self, stretch: Stretch) -> None:
        f = fmpz_poly(stretch.f) * (1 if stretch.f[0] < 0 else -1)
        low = -f.truncate(next(i for i, c in enumerate(f) if c > 0))
        self._stretch, self._high, self._low = stretch, f + low, low
        power = low(1).bit_length() - self._high(1).bit_length()
        self._bracket = fmpq(2) ** (min(power, 0) - 1), fmpq(2) ** (max(power, 0) + 1)
        # Rational t on either side, with no other root from the one to the other.
        self.before, self.after = map(stretch.t_at, self._bracket)

    def ball(self) -> arb:
        """Encloses t. Bisection and Newton's method only choose an x that makes it narrow."""
        high, low = arb_poly(self._high), arb_poly(self._low)
        f, (left, x) = high - low, map(arb, self._bracket)
        while x > 1.05 * left:
            middle = (left * x).sqrt()
            left, x = (left, middle) if f(middle) > 0 else (middle, x)
        derivative = f.derivative()
        for _ in range(ctx.prec.bit_length() - 2):
            x = abs((x - f(x) / derivative(x)).mid())
        return self._stretch.t_at(x.union(x * low(x) / high(x)))


def roots(polynomial: fmpz_poly, top: fmpq) -> Iterator[Root]:
    """The distinct roots in the open interval (0, top), from the left. The polynomial is not 0."""
    simple = polynomial // polynomial.gcd(polynomial.derivative())
    for end in (fmpz_poly([0, 1]), fmpz_poly([-top.p, top.q])):
        simple //= simple.gcd(end)
    pending = [Stretch(simple.coeffs(), *map(fmpq, (0, 1, 1, 0))).below(top)]
    while pending:
        stretch = pending.pop()
        signs = "".join(["+" if c > 0 else "-" for c in stretch.f if c])
        changes = signs.count("+-") + signs.count("-+")
        if changes == 1:
            yield Root(stretch)
        elif changes > 1:
            cut = _cut(stretch.f)
            pending += [stretch.above(cut), stretch.below(cut)]


def _cut(f: list[fmpz]) -> fmpq:
    """Any x that is no root would do. One midway in magnitude reaches a thin layer in few steps."""
    cut = fmpq(2) ** round((_log_of_bound(f[::-1]) - _log_of_bound(f)) / 2)
    while fmpz_poly(f)(cut) == 0:
        cut *= fmpq(3, 2)
    return cut


def _log_of_bound(f: list[fmpz]) -> float:
    """About log₂ of the most that 1/x can be at a positive root."""
    sign, bits = f[0] > 0, f[0].bit_length()
    return max((c.bit_length() - bits) / i for i, c in enumerate(f) if c and (c > 0) != sign)


def _moved(f: list[fmpz], cut: fmpq) -> list[fmpz]:
    """A multiple of f(cut (1 + x))."""
    return fmpq_poly(fmpz_poly(f))(fmpq_poly([cut, cut])).numer().coeffs()
