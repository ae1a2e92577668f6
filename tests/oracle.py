"""The published polynomials in mpmath, minimised by brute force. It shares nothing with theory/.

The formulas are those of Mei and Montanari (2022) and D'Amour et al. (2020), as Wang and Bento
(2023) state them. They cancel heavily, which the precision absorbs.
"""

from mpmath import MPContext

mp = MPContext()
mp.dps = 170
HUGE, TINY = mp.mpf(10) ** 45, mp.mpf(10) ** -90  # stand for an infinite ψ, and for μ★ = 0


def published_risks(psi1, psi2, nu, x, z):
    """Test error and sensitivity for F₁ = 1 and F★ = 0, at χ = x and ζ² = z."""
    p, total, xz, xx = psi1 * psi2, psi1 + psi2, x * z, x * x
    xz2, xz3 = xz * xz, xz * xz * xz
    common = xx * xz3 - 3 * xx * xz2 + 2 * x * xz2 + 3 * xx * xz - 2 * x * xz - xx
    e0 = -common + (p - total + 1) * xz3 + (total - 3 * p + 1) * xz2 + 3 * p * xz - p
    e1 = psi2 * x * xz2 - psi2 * x * xz + p * xz - p
    e2 = common + (psi1 - 1) * xz3 - (psi1 + 1) * xz2
    d1 = (
        xx * x * (xz3 - 2 * xz2 + xz) - (p - total + 1) * x * xz3 + xx * xz2
        - 2 * (1 - p) * x * xz2 - (total + p + 1) * x * xz - xx
    )  # fmt: skip
    d2 = -(psi1 - 1) * x * xz2 - xx * xz + (psi1 + 1) * x * xz + xx
    return (e1 + nu * e2) / e0, -z * (d1 / (xz - 1) + nu * d2) / e0


def _bisect(is_below, low, high, steps=430):
    for _ in range(steps):
        middle = (low + high) / 2
        low, high = (middle, high) if is_below(middle) else (low, middle)
    return low


class Point:
    """Risks are for τ = 1, so F₁² is the SNR."""

    def __init__(self, psi1, psi2, lam, snr, alpha):
        self.psi1, self.psi2 = (min(mp.mpf(float(psi)), HUGE) for psi in (psi1, psi2))
        self.lam, self.snr, self.alpha = (mp.mpf(float(x)) for x in (lam, snr, alpha))
        self.psi = min(self.psi1, self.psi2)

    def risks(self, c, zeta_sq):
        error, sensitivity = published_risks(self.psi1, self.psi2, 1 / self.snr, -c, zeta_sq)
        objective = (1 - self.alpha) * error + self.alpha * sensitivity
        return self.snr * objective, self.snr * error, self.snr * sensitivity

    def evaluate(self, mu1_sq, mu_star_sq, lam):
        """The published equation for χ = −c."""
        z = mu1_sq / mu_star_sq

        def is_below(c):
            g = c + z * c / (1 + z * c)
            ridge = self.psi1 * self.psi2 * c * lam / mu_star_sq
            return g < self.psi and (self.psi1 - g) * (self.psi2 - g) > ridge

        return self.risks(_bisect(is_below, mp.mpf(0), self.psi), z)


class Curve(Point):
    def __init__(self, psi1, psi2, lam, snr, alpha, variance):
        super().__init__(psi1, psi2, lam, snr, alpha)
        self.free = variance == "free" and lam > 0
        self.variance = 1 if variance == "free" else mp.mpf(variance)
        self.k = self.lam * self.psi1 * self.psi2 / self.variance
        self.end = min(mp.mpf(1), self.psi)
        if lam > 0 and not self.free:
            self.end = _bisect(lambda t: self._constant_term(t) > 0, mp.mpf(0), self.end)

    def _constant_term(self, t):
        return (self.psi1 - t) * (self.psi2 - t) - self.k * t / (1 - t)

    def c(self, t):
        if self.free or self.lam == 0:
            return TINY if self.free else self.psi - t
        linear, constant = self.psi1 + self.psi2 - 2 * t + self.k, self._constant_term(t)
        return 2 * constant / (linear + mp.sqrt(linear * linear - 4 * constant))

    def risks_at(self, t):
        c = self.c(t)
        return self.risks(c, t / ((1 - t) * c))

    def objective_at(self, t):
        return self.risks_at(t)[0]

    def t_at(self, logit):
        return self.end / (1 + mp.exp(-logit))

    def _refined(self, low, high):
        def slope(t):
            step = min(t, self.end - t) * 1e-25
            return (self.objective_at(t + step) - self.objective_at(t - step)) / step

        for _ in range(8):
            middle = (low + high) / 2
            low, high = (middle, high) if slope(middle) < 0 else (low, middle)
        for _ in range(5):
            if abs(high - low) < 1e-20 * min(high, self.end - high):
                break
            low, high = high, high - slope(high) * (high - low) / (slope(high) - slope(low))
        return high

    def optimum(self):
        """A grid even in log(t/y) resolves both ends, and its two outer nodes stand for them."""
        logits = [-100, *range(-50, -6, 2), *(i / 5 for i in range(-30, 30)), *range(6, 90), 110]
        nodes = [self.t_at(mp.mpf(logit)) for logit in logits]
        values = [self.objective_at(t) for t in nodes]
        candidates = [(nodes[-1], 1), (nodes[0], 3)] + [
            (self._refined(nodes[i - 1], nodes[i + 1]), 2)
            for i in range(1, len(nodes) - 1)
            if values[i - 1] > values[i] <= values[i + 1]
        ]
        t, phase = min(candidates, key=lambda candidate: self.objective_at(candidate[0]))
        risks = dict(zip(("objective", "test_error", "sensitivity"), self.risks_at(t), strict=True))
        found = risks | self._activation(t, phase) | {"t": 0 if phase == 3 else t}
        return {name: float(value) for name, value in found.items()}

    def _activation(self, t, phase):
        if self.free:
            margins = (1 - t / self.psi1) * (1 - t / self.psi2)
            inside = mp.sqrt(self.lam * t / ((1 - t) * margins))
            return {"phase": 1, "mu1": {1: mp.inf, 2: inside, 3: 0}[phase], "mu_star": 0}
        share = {1: 1, 2: t / (t + self.c(t) * (1 - t)), 3: 0}[phase]
        mu1, mu_star = (mp.sqrt(self.variance * part) for part in (share, 1 - share))
        return {"phase": phase, "mu1": mu1, "mu_star": mu_star}
