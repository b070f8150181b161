from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from tipwatch.core.model.lookup import Lookup

# The shifted keys collide in one hash slot.
KEYS = st.one_of(st.integers(0, 40), st.integers(0, 40).map(lambda key: key << 20))


@given(st.sampled_from([4, 16, 1000]), st.lists(st.lists(KEYS, max_size=30), max_size=6))
def test_it_answers_as_a_list_would(most_in_a_dict, batches):
    lookup, keys, repeats = Lookup(), [], {}
    with patch("tipwatch.core.model.lookup._MAX_KEYS_IN_DICT", most_in_a_dict):
        for batch in batches:
            repeats |= lookup.extend(batch)
            keys += batch
            # Rebuilding the lookup simulates saving and loading it.
            lookup = Lookup(lookup.keys, lookup.slots) if len(keys) % 2 else lookup
    assert repeats == {at: keys.index(key) for at, key in enumerate(keys) if key and keys.index(key) != at}
    assert lookup.find_all([*keys, 41]) == [*(keys.index(key) if key else -1 for key in keys), -1]
