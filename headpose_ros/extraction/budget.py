"""How much the networks may do. Costs are nominal, in searches of a tile, and not by a clock."""

import math

TILES_PER_S, OF_PIXELS = 100.0, 640 * 480
"""What a camera of this size earns. A larger one earns more, by the length of its sides."""
JUDGE_TILES = 12.0
LEAST_WORTH = 0.007
"""The chance of changing who is there, per tile of cost, under which no look is taken."""


class Budget:
    """Pays for looks, and asks more of them the less it has."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._per_s = TILES_PER_S * math.sqrt(max(1, math.prod(size) / OF_PIXELS))
        self._balance = 0.0

    def earn(self, elapsed_s: float) -> None:
        """It can save a second's worth, or what one longer gap brings."""
        most = max(1, elapsed_s) * self._per_s
        self._balance = min(self._balance + elapsed_s * self._per_s, most)

    def pays(self, chance: float, cost: float) -> bool:
        """Takes the cost of a look, if that is worth it."""
        if is_worth_it := chance / cost * min(1, self._balance / self._per_s) >= LEAST_WORTH:
            self._balance -= cost
        return is_worth_it
