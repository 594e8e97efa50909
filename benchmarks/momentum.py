"""How often planted changes are flagged, and unchanged markets are not, beside cluster size.

Run from the repository's root: python -m benchmarks.momentum [MARKETS [FIRST_SEED]]
"""

import sys
from collections import Counter

from tests.support.histories import SimulatedMarket, get_all_flagged, get_flagged

BY_SIZE = "data.snapshot_of(data.scope_of(NULL, NULL, NULL, NULL))"


def main(market_count: int = 200, first_seed: int = 10_000) -> None:
    counts: Counter[str] = Counter()
    for seed in range(first_seed, first_seed + market_count):
        changed = SimulatedMarket(seed)
        expected = changed.plant_random_trends()
        with changed.analyse() as trending, SimulatedMarket(seed).analyse() as unchanged:
            for method, view in (("momentum", "styles"), ("cluster size", BY_SIZE)):
                flagged = get_flagged(trending, view)
                correct = sum(flagged.get(style) == status for style, status in expected.items())
                counts.update({f"{method} right": correct, f"{method} flags": len(flagged)})
            alarms = get_all_flagged(unchanged)
            counts.update([*alarms, *["momentum alarms"] * bool(alarms)])
            counts["cluster size alarms"] += bool(get_flagged(unchanged, BY_SIZE))
        counts["planted"] += len(expected)
    for method in ("momentum", "cluster size"):
        correct, flags = counts[f"{method} right"], counts[f"{method} flags"]
        print(
            f"{method}: {correct / counts['planted']:.1%} of {counts['planted']} changes flagged; "
            f"{1 - correct / flags:.1%} of flags wrong; "
            f"{counts[f'{method} alarms'] / market_count:.1%} of unchanged markets raise a flag"
        )
    views = ("styles", "trait_momentum", "product_momentum")
    print("Unchanged markets with a flag in", {view: counts[view] for view in views})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
