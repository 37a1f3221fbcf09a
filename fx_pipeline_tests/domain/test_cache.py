import weakref

from fx_pipeline.domain.cache import remembered_per_object


class Counting:
    calls = 0

    @remembered_per_object
    def nothing(self, _):
        self.calls += 1


def test_answers_are_each_objects_own_and_do_not_keep_it_alive():
    one, other = Counting(), Counting()
    for owner, key in ((one, "a"), (one, "a"), (one, "b"), (other, "a")):
        owner.nothing(key)
    assert (one.calls, other.calls) == (2, 1)
    gone = weakref.ref(one)
    del one
    assert gone() is None
