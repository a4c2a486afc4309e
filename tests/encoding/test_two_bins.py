import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqcm import FrequencyBins, Partition, presets


def test_the_papers_example():
    assert Partition(presets.VOWELS).fit_transform(["abbagli"]).tolist() == [[-1, 1, 1, -1, 1, 1, -1]]


@given(st.data(), st.sampled_from([1, 7, 20, 21, 70]), st.floats(0.01, 1))
def test_layout_holds_each_pattern_once(data, length, delta):
    words = ["a" * length, *data.draw(st.lists(st.text("abcè", min_size=length, max_size=length), max_size=9))]
    encoder = Partition("ae\u0300", delta).fit(words)
    expected = [[-delta if letter in "aè" else delta for letter in word] for word in words]
    layout = encoder.encode(words)
    assert (layout.occupancy(0) @ layout.patterns).tolist() == encoder.transform(words).tolist() == expected
    assert len(layout.patterns) == len(set(map(tuple, expected)))


def test_tokens_and_tables_can_be_partitioned():
    assert Partition(["exec"]).fit_transform([["open", "exec"]]).tolist() == [[1, -1]]
    assert Partition([0]).fit_transform(np.array([[0.0, 2.0, np.nan]])).tolist() == [[-1, 1, 1]]


def test_frequency_bins_count_the_reference_class():
    words, labels = ["aaab", "aacd", "xxyy", "yzwv"], ["one", "one", "two", "two"]
    assert FrequencyBins("one").fit(words, labels).symbols_ == ("a",)
    assert FrequencyBins().fit(words, labels).symbols_ == ("y",)  # 3/8 and 5/8 tie, and the first wins
    assert FrequencyBins(pooled=True).fit(words, labels).symbols_ == ("a", "y")
    assert FrequencyBins("two").fit(words, labels, [1, 1, 0, 1]).symbols_ == ("v", "w")


def test_accents_are_merged_only_if_seen():
    words = ["ooòònnnt"]
    assert FrequencyBins(merge_accents=False).fit(words).symbols_ == ("n",)
    assert FrequencyBins().fit(words).transform(["oòónzzzz"])[0, :4].tolist() == [-1, -1, 1, 1]


@pytest.mark.parametrize(
    ("encoder", "words", "message"),
    [
        (Partition("a"), ["abc", "ab", "cab"], "length 3.*row 1, 'ab', has length 2.*Panel"),
        (Partition("a", delta=0), ["ab"] * 3, r"delta must be .* \(0, 1\], got 0"),
        (Partition(""), ["ab"] * 3, "symbols must list"),
        (FrequencyBins("c"), ["ab"] * 3, r"reference must be a class of y, \['a', 'b'\], got 'c'"),
        (FrequencyBins("a", pooled=True), ["ab"] * 3, "not both"),
    ],
)
def test_bad_input_is_named(encoder, words, message):
    with pytest.raises(ValueError, match=message):
        encoder.fit(words, ["a", "b", "a"])


def test_a_split_that_splits_nothing_is_pointed_out():
    with pytest.warns(UserWarning, match="None of symbols='ag' occurs in X.*A C G"):
        Partition("ag").fit(["ACG"])
