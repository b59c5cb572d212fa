"""The competition's score."""

BONUS = 200.0
DIAMOND_VALUE = 100.0


def score(
    completed: bool,
    diamonds: int,
    seconds: float,
    time_limit: float,
    bonus: float = BONUS,
    diamond_value: float = DIAMOND_VALUE,
) -> float:
    time_left = max(0.0, time_limit - seconds) / time_limit if completed else 0.0
    return bonus * time_left + diamond_value * diamonds
