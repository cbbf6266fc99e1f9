import doctest

from joulie_repro.sim import ragged


def test_every_operation_has_an_example_that_holds():
    examples = {test.name: test.examples for test in doctest.DocTestFinder().find(ragged)}
    public = {name: found for name, found in examples.items() if "._" not in name}
    assert [name for name, found in public.items() if not found] == [ragged.__name__]
    assert not doctest.testmod(ragged).failed
