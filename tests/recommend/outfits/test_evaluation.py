"""`evaluate outfits`."""

import gzip
import json

import pytest

from tests.recommend.outfits.catalog import COLOURS, PARTNERS
from tests.support.commands import call_main


@pytest.mark.slow
def test_evaluation_prints_metrics_and_predicts_without_answers(workspace, dataset, tmp_path):
    questions = [
        {
            "given": [f"top-{colour}-3", f"jacket-{colour}-3"],
            "choices": [f"trousers-{other}-3" for other in COLOURS],
            "answer": f"trousers-{partner}-3",
        }
        for colour, partner in PARTNERS.items()
    ]
    answered, unanswered, out = (
        tmp_path / "answered.jsonl.gz",
        tmp_path / "unanswered.jsonl",
        tmp_path / "out",
    )
    answered.write_bytes(gzip.compress("\n".join(map(json.dumps, questions)).encode()))
    unanswered.write_text("\n".join(json.dumps({**q, "answer": None}) for q in questions))
    table = call_main(workspace, "evaluate", "outfits", dataset, answered).stdout
    metrics = {line.rsplit(None, 3)[0]: line.split()[-3:-1] for line in table.splitlines()[1:]}
    assert metrics["ViCs"] == metrics["Default (Blend)"] == ["1.000", "1.000"]
    assert {"NGNN", "HGNN", "Most popular choice", "Starter ViCs"} < metrics.keys()
    assert metrics["Co-occurrence"] == ["0.333", "0.333"]

    assert (
        "lacks answers" in call_main(workspace, "evaluate", "outfits", dataset, unanswered).stderr
    )
    call_main(workspace, "evaluate", "outfits", dataset, unanswered, "--predictions", out)
    assert out.read_text().split() == [question["answer"] for question in questions]

    unanswered.write_text('\n{"given": ["ring"], "choices": ["top-red-0", "nothing"]}')
    result = call_main(workspace, "evaluate", "outfits", dataset, unanswered)
    assert "line 2: there is no item 'nothing'" in result.stderr
