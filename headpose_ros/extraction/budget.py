"""How much the networks may do. Costs are nominal, in searches of a tile, and not by a clock."""

TILES_PER_S = 70.0
"""What a camera earns. It can save a second's worth, or what one longer gap brings."""
JUDGE_TILES = 12.0
LEAST_WORTH = 0.007
"""The chance of changing who is there, per tile of cost, under which no look is taken."""


class Budget:
    """Pays for looks, and asks more of them the less it has."""

    def __init__(self) -> None:
        self._balance = 0.0

    def earn(self, elapsed_s: float) -> None:
        self._balance = min(
            self._balance + elapsed_s * TILES_PER_S, max(1, elapsed_s) * TILES_PER_S
        )

    def pays(self, chance: float, cost: float) -> bool:
        """Takes the cost of a look, if that is worth it."""
        if is_worth_it := chance / cost * min(1, self._balance / TILES_PER_S) >= LEAST_WORTH:
            self._balance -= cost
        return is_worth_it
