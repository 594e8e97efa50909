import pytest
lazy import torch
lazy import transformers

from recommend.twins.ratings_import import _SET_RATING, ImportedRatings, import_ratings
from warehouse.errors import TrendloomError
from warehouse.user_data import open_user_data


@pytest.fixture
def import_csv(workspace, tmp_path):
    def import_csv(ratings, items="item\ncoat\nhat\n", **options):
        (tmp_path / "ratings.csv").write_text(ratings)
        (tmp_path / "items.csv").write_text(items or "")
        declared = items and tmp_path / "items.csv"
        return import_ratings(workspace, tmp_path / "ratings.csv", items=declared, **options)

    return import_csv


def read_table(workspace, table="ratings"):
    with open_user_data(workspace) as user_data:
        return user_data.connection.execute(f"FROM {table} ORDER BY ALL").fetchall()


def test_last_row_wins_and_reimport_is_idempotent(import_csv, workspace):
    for _ in range(2):
        result = import_csv(
            "Customer ID;SKU;Stars\nann;coat;2\nbo;hat;1\nann;coat;5\n",
            "item,tags,weight\ncoat,Wool | long,2.5\nhat,,n/a\n",
        )
        assert result == ImportedRatings(2, 2, 2, 0, 0, [])
        assert read_table(workspace) == [("ann", "coat", 5, "file"), ("bo", "hat", 1, "file")]
        assert [attribute[3:] for attribute in read_table(workspace, "rating_facts")] == [
            ("tags=long", 1),
            ("tags=wool", 1),
            ("weight", 2.5),
        ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("bo,scarf,3", "there is no product or item 'scarf'"),
        ("bo,hat,6", "6 is not a rating of 1 to 5"),
        ("bo,hat,0", "0 is not a rating of 1 to 5"),
        ("bo,hat,3.5", "3.5 is not a rating of 1 to 5"),
        ("bo,hat,good", "'good' makes no sense as rating"),
        ("bo,hat,", "it has neither a rating nor a review"),
        (",hat,3", "user is blank"),
    ],
)
def test_invalid_row_is_named_and_nothing_is_stored(import_csv, workspace, row, cause):
    with pytest.raises(TrendloomError, match=f"ratings.csv, row 3: {cause}"):
        import_csv(f"user,item,rating\nann,coat,4\n{row}\n")
    assert not workspace.user_data_path.exists()


@pytest.mark.parametrize(
    ("ratings", "cause"),
    [
        ("user,item,review\nann,coat,1\n", "the review is a number"),
        ("user,item,rating,source\nann,scarf,1,web\n", "'scarf' in a source called 'web'"),
    ],
)
def test_misinterpreted_column_is_named(import_csv, ratings, cause):
    with pytest.raises(TrendloomError, match=cause):
        import_csv(ratings)


def test_stars_take_precedence_over_review_text(import_csv, workspace):
    import_csv("Email,SKU,review_score,comment\nann@shop.example,coat,1,Lovely\n")
    assert read_table(workspace) == [("ann@shop.example", "coat", 1, "file")]


def test_non_numeric_cell_keeps_a_column_numeric(import_csv, workspace):
    import_csv("user,item,rating\nann,coat,4\n", "item,price\ncoat,90\nhat,#REF!\nbag,35\n")
    attributes = [
        (attribute[1], *attribute[3:]) for attribute in read_table(workspace, "rating_facts")
    ]
    assert attributes == [("bag", "price", 35), ("coat", "price", 90)]


def test_duplicate_item_is_rejected(import_csv):
    with pytest.raises(TrendloomError, match="row 3: 'coat' is already in row 2"):
        import_csv("user,item,rating\nann,coat,4\n", "item,colour\ncoat,red\ncoat,blue\n")


def test_other_scale_is_converted_to_five_stars(import_csv, workspace):
    import_csv("user,item,rating\na,coat,0\nb,coat,5\nc,coat,8\nd,coat,10\n", out_of=10)
    assert [rating[2] for rating in read_table(workspace)] == [1, 3, 4, 5]
    with pytest.raises(TrendloomError, match="row 2: 11 is not a rating out of 10"):
        import_csv("user,item,rating\na,coat,11\n", out_of=10)


def test_imports_accumulate_unless_replaced(import_csv, workspace):
    import_csv("user,item,rating\nann,coat,4\n")
    import_csv("user,item,rating\nbo,hat,2\n", items=None)
    assert len(read_table(workspace)) == 2
    import_csv("user,item,rating\ncy,bag,3\n", "item\nbag\n", replace=True)
    assert read_table(workspace) == [("cy", "bag", 3, "file")]
    assert read_table(workspace, "declared_items") == [("bag", None)]


@pytest.mark.parametrize(
    "dates",
    [
        ("2026-03-14", "2026-01-02", "2025-12-30"),
        ("14.03.2026 18:00", "14.03.2026 09:00", "14.03.2026 08:00"),
        ("1773500000", "1773400000", "1773300000"),
        ("2026-03-14", "2026-03-14", "2026-03-13"),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_newest_rating_wins_in_either_sort_order(import_csv, workspace, dates, step):
    rows = [f"ann,coat,{stars},{day}" for stars, day in zip((5, 2, 1), dates, strict=True)]
    import_csv("\n".join(["user,item,rating,date", *rows[::step]]))
    assert import_csv("user,item,rating,date\nann,coat,3,2020-01-01").superseded_count == 1
    assert read_table(workspace) == [("ann", "coat", 5, "file")]


def test_ambiguous_dates_matter_only_for_a_repeated_rating(import_csv, workspace):
    text = "user,item,rating,date,size\nann,coat,4,01/02/2026,M\n"
    assert import_csv(text).notes == ["Unused columns in ratings.csv: size, date."]
    with pytest.raises(TrendloomError, match="--date-order"):
        import_csv(f"{text}ann,coat,1,02/01/2026,M")
    import_csv(f"{text}ann,coat,1,02/01/2026,M", date_order="mdy")
    assert read_table(workspace) == [("ann", "coat", 1, "file")]


def test_features_file_that_matches_no_rating_is_rejected(import_csv, workspace, tmp_path):
    (users := tmp_path / "users.csv").write_text("user,age\n1001,30\n")
    with pytest.raises(TrendloomError, match=r"users.csv: no user .* has a rating .*'1001'"):
        import_csv("user,item,rating\nann,coat,4\n", users=users)
    assert read_table(workspace) == read_table(workspace, "rating_facts") == []
    import_csv("user,item,rating\nann,coat,4\n")
    with pytest.raises(TrendloomError, match=r"items.csv: no item .* has a rating"):
        import_csv("user,item,rating\nann,coat,4\n", "item,colour\nbag,red\n")


def test_withdrawing_a_dashboard_rating_restores_the_imported_one(import_csv, workspace):
    def store_stars(stars):
        with open_user_data(workspace) as user_data:
            user_data.execute(_SET_RATING, user_id="ann", item_id="coat", stars=stars)
        return [rating[2:] for rating in read_table(workspace)]

    import_csv("user,item,rating\nann,coat,4\n")
    assert store_stars(1) == [(1, "dashboard")]
    assert import_csv("user,item,rating\nann,coat,5\n").superseded_count == 1
    assert store_stars(2) == [(2, "dashboard")]
    assert store_stars(None) == [(5, "file")]
    assert store_stars(None) == read_table(workspace, "imported_ratings") == []


@pytest.fixture
def sentiment_model(tmp_path):
    """A real classifier with fixed weights and a vocabulary of two sentiment words."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "awful", "lovely"]
    sizes = {"hidden_size": 2, "num_hidden_layers": 1, "num_attention_heads": 1}
    labels = {0: "POSITIVE", 1: "NEGATIVE"}
    model = transformers.BertForSequenceClassification(
        transformers.BertConfig(vocab_size=7, id2label=labels, **sizes)
    )
    with torch.no_grad():
        for name, weights in model.named_parameters():
            weights.fill_("LayerNorm.weight" in name)
        model.bert.embeddings.word_embeddings.weight[5:] = torch.eye(2).flip(0)
        attention = model.bert.encoder.layer[0].attention
        for layer in (attention.self.value, attention.output.dense, model.bert.pooler.dense):
            layer.weight.copy_(torch.eye(2))
        model.classifier.weight.copy_(8 * torch.eye(2))
    model.save_pretrained(tmp_path / "model")
    transformers.BertTokenizer({word: k for k, word in enumerate(words)}).save_pretrained(
        tmp_path / "model"
    )
    return str(tmp_path / "model")


@pytest.mark.slow
def test_stars_are_predicted_for_reviews_without_them(import_csv, workspace, sentiment_model):
    import_csv("user,item,rating\ndi,coat,2\n")
    rows = f"ann,coat,,A lovely coat\nbo,coat,,{'Awful. ' * 600}\ncy,coat,3,Lovely\ndi,coat,,Lovely"
    result = import_csv(f"user,item,rating,review\n{rows}\n", sentiment_model=sentiment_model)
    assert (result.review_count, result.superseded_count) == (3, 1)
    assert [rating[2:] for rating in read_table(workspace)] == [
        (5, "review"),
        (1, "review"),
        (3, "file"),
        (2, "file"),
    ]
