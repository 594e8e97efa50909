import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rank.styles.names import TraitMatrix, choose_name_traits, make_names_unique
from rank.styles.naming import join_indistinct_styles

JEANS = {("kind", "jeans"), ("fabric", "denim")}
WIDE = JEANS | {("silhouette", "wide-leg"), ("wash", "light-wash")}
SKINNY = JEANS | {("silhouette", "skinny"), ("colour", "black")}


def build_matrix(members_by_style):
    members = [member for style in members_by_style.values() for member in style]
    labels = {trait: trait[1] for trait in sorted(set().union(*members))}
    has_trait = np.array([[trait in member for trait in labels] for member in members], bool)
    style_ids = np.repeat(list(members_by_style), list(map(len, members_by_style.values())))
    return TraitMatrix("trousers", labels, has_trait), style_ids


def generate_names(members_by_style, histories=None):
    matrix, style_ids = build_matrix(members_by_style)
    traits = choose_name_traits(matrix, style_ids, histories or {})
    return make_names_unique({key: matrix.format_name(traits[key]) for key in traits}, {})


def test_names_say_what_differs():
    assert generate_names({1: [WIDE] * 3, 2: [SKINNY] * 4}) == {
        1: "Wide-leg light-wash jeans",
        2: "Black skinny jeans",
    }


def test_only_new_styles_are_joined():
    matrix, style_ids = build_matrix({1: [WIDE], 2: [WIDE], 3: [WIDE] * 2, 4: [SKINNY]})
    assert join_indistinct_styles(matrix, style_ids, {1, 2}, {}).tolist() == [1, 2, 1, 1, 4]


def test_unknown_sleeve_does_not_distinguish_a_style_but_another_sleeve_does():
    long, short = {("sleeve", "long")}, {("sleeve", "short")}
    for other, expected in ((set(), [1, 1]), (short, [1, 2])):
        matrix, style_ids = build_matrix({1: [long], 2: [other]})
        assert join_indistinct_styles(matrix, style_ids, (), {}).tolist() == expected


def test_earlier_name_is_kept_only_while_it_is_true():
    histories = {1: [[("kind", "jeans"), ("wash", "light-wash")]]}
    assert generate_names({1: [WIDE, WIDE, SKINNY]}, histories) == {1: "Light-wash jeans"}
    assert generate_names({1: [WIDE, SKINNY, SKINNY]}, histories) == {1: "Black skinny jeans"}


def test_user_name_wins_and_is_not_reused():
    names = make_names_unique({1: "dresses", 2: "skirts"}, {2: "DRESSES"})
    assert names == {1: "Other dresses", 2: "DRESSES"}


def test_many_equal_names_become_unique_without_numbers():
    names = make_names_unique(dict.fromkeys(range(150), "black shoes"), {})
    assert len(set(names.values())) == 150
    assert not any(character.isdigit() for character in "".join(names.values()))


TRAITS = [("print", "leopard"), ("length", "midi"), ("shade", "ecru"), ("details", "lace")]
MEMBERS = st.lists(st.sets(st.sampled_from(TRAITS)), min_size=1, max_size=6)


@given(st.dictionaries(st.integers(1, 9), MEMBERS, min_size=1))
def test_names_are_unique_true_of_most_members_and_stable(styles):
    names = generate_names(styles)
    assert len(set(names.values())) == len(styles)
    histories = {}
    for style_id, name in names.items():
        named = {trait for trait in TRAITS if trait[1] in name.lower()}
        assert sum(named <= member for member in styles[style_id]) > len(styles[style_id]) / 2
        histories[style_id] = [sorted(named)]
    assert generate_names(styles, histories) == names
