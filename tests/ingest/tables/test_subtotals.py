import pytest

from ingest.tables.subtotals import drop_subtotals


@pytest.mark.parametrize(
    "report",
    [
        "A;Maxi;49;a|B;Midi;39;b|*;Dresses Total;88;|C;Tee;9;c|*;Subtotal;9;|*Total;;97;",
        "Maxi;49;a.jpg|TOTAL;19;|Midi;39;b.jpg",
        "A;2026-03-14;3;9.5|TOTAL;2026-03-14;4;",
        "Maxi;1.049,50|Midi;39,00|*Zwischensumme;1.088,50|Tee;9,00|*Summe;1.097,50",
        "A;14.03.2026;3|B;14.03.2026;4|*Kopā;;7|A;15.03.2026;1|B;15.03.2026;5|*Kopā;;6",
        "A;Maxi;49;a.jpg|B;Midi;39;b.jpg|*;Σύνολο;88;",
        "A;2026-03-14;3|B;2026-03-14;4|*Total;2026-03-14;7",
        "Dresses;Maxi;49;a.jpg|Dresses;Midi;39;b.jpg|*Dresses;Total dresses;88;",
        "*Grand Total:;;7|A;2026-03-14;3|B;2026-03-14;4",
        "Acme;Maxi;10|Acme;Midi;20|TOTAL;Tee;30|TOTAL;Top;",
        "A;2026-03-14;3|TOTAL;2026-03-14;3|B;2026-03-14;4",
        "Tee;9;Small;1|;;Medium;2|;;Large;3|Top;5;S;1|Maxi;7;S;4|Midi;7;S;4",
        "Tee;9;S;1|Top;5;S;2|;;M;3",
        "Maxi;49|Total;19|Midi;39",
        "Maxi;10;a.jpg|Midi;20;b.jpg|Tee;30;|Total Look Dress;45;|Top;5;c.jpg",
    ],
)
def test_only_the_rows_marked_as_aggregates_are_dropped(report):
    lines = list(enumerate(report.split("|"), 2))
    rows = [(number, line.removeprefix("*").split(";")) for number, line in lines]
    expected = [number for number, line in lines if not line.startswith("*")]
    assert [number for number, _ in drop_subtotals(rows)] == expected
