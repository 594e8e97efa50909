"""Prices, gaps and past verdicts, end to end from tables and photos."""

from datetime import date, timedelta

from tests.support.fixtures import save_catalog, save_photo, save_table
from tests.support.workspaces import query_published

START = date(2026, 1, 5)
"""A Monday."""


def save_weekly_history(directory, weeks, counts):
    """`counts` gives each look's number of products in a week."""
    photo_names = {
        look: [save_photo(directory, look, seed).name for seed in range(12)] for look in counts(0)
    }
    rows = [
        {
            "date": START + timedelta(weeks=week),
            "sku": f"{look} {number}",
            "price": 20,
            "image": photo_names[look][number % 12],
        }
        for week in range(weeks)
        for look, count in counts(week).items()
        for number in range(count)
    ]
    return save_table(directory / "history.csv", rows)


def test_past_verdicts_are_stored_with_their_outcomes(run, workspace, tmp_path):
    def counts(week):
        return {"red tee": 20 + 6 * week, "breton": 150}

    run(save_weekly_history(tmp_path, 10, counts))
    verdicts = "SELECT judged_on, outcome FROM style_history WHERE status = 'trending' ORDER BY ALL"
    first = START + timedelta(weeks=9)
    assert set(query_published(workspace, verdicts)) == {(first, "too early to say")}
    assert query_published(workspace, "SELECT count(*), min(first_seen) FROM new_in") == [
        (54, START + timedelta(weeks=1))
    ]
    run(save_weekly_history(tmp_path, 20, counts))
    assert set(query_published(workspace, verdicts)) == {
        (first, "rose"),
        (START + timedelta(weeks=19), "too early to say"),
    }
    assert query_published(workspace, "SELECT has_skill FROM forecast_skill") == [(True,)]
    [(now, forecast)] = query_published(
        workspace,
        "SELECT sum(s.share), sum(f.share) FROM styles AS s JOIN forecasts AS f USING (style_id) "
        "WHERE name LIKE 'Red%' AND week = (SELECT max(week) FROM forecasts)",
    )
    assert now < forecast < 0.7


def test_new_in_has_the_arrivals_of_a_daily_history_in_its_first_week(run, workspace, tmp_path):
    rows = [
        {"date": START + timedelta(day), "name": f"Tee {number}", "price": 20}
        for day in range(4)
        for number in range(20 + day)
    ]
    run(save_table(tmp_path / "daily.csv", rows))
    assert query_published(workspace, "SELECT name, first_seen FROM new_in ORDER BY ALL") == [
        (f"Tee {19 + day}", START + timedelta(day)) for day in (1, 2, 3)
    ]


def test_price_ladders_are_per_garment_and_currency(collect, run, workspace, tmp_path):
    photo = save_photo(tmp_path, "red tee", 9).name
    extras = [
        {"sku": "pack", "name": "Tees (pack of 3)", "price": "EUR 60", "image": photo},
        {"sku": "yen", "name": "Tee", "price": "JPY 3000", "image": photo},
    ]
    collect(save_table(tmp_path / "extras.csv", extras))
    collect(save_catalog(tmp_path / "rival.csv", {"red tee": 8, "breton": 8}, price="EUR 20"))
    run(save_catalog(tmp_path / "mine.csv", {"breton": 10}, price="EUR 20"), own=True)
    ladders = "SELECT currency, min(lowest), max(highest) FROM price_ladders GROUP BY 1 ORDER BY 1"
    assert query_published(workspace, ladders) == [("EUR", 20, 20), ("JPY", 3000, 3000)]
    assert query_published(
        workspace,
        "SELECT name ILIKE 'red%', verdict FROM range_gaps JOIN styles USING (style_id) "
        "WHERE price_band = 'all' ORDER BY 1",
    ) == [(False, "overweight"), (True, "gap")]


def test_magazine_gap_counts_each_story_once(collect, run, workspace, tmp_path):
    collect(save_catalog(tmp_path / "shop.csv", {"red tee": 12, "green tee": 12, "breton": 1}))
    for seed in range(10, 18):
        save_photo(tmp_path / "magazine", "breton", seed)
    save_photo(tmp_path / "magazine", "red tee", 30)
    run(tmp_path / "magazine")
    [(stories,)] = query_published(workspace, "SELECT stories FROM magazine_gaps WHERE is_gap")
    assert 3 <= stories <= 8
