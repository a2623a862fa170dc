import asyncio
from functools import partial
from operator import itemgetter
from random import Random

import pytest

from audit.grouping import Groups, Lookups


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 30))


def test_what_arrives_during_one_call_shares_the_next():
    seen = []

    async def double(group):
        seen.append(group)
        await asyncio.sleep(0)
        return [each * 2 for each in group]

    async def submit():
        groups = Groups([double], full_size=3)
        first = groups.submit(1)
        await asyncio.sleep(0)
        return await asyncio.gather(first, *map(groups.submit, [2, 3, 4, 5]))

    assert run(submit()) == [2, 4, 6, 8, 10]
    assert seen == [[1], [2, 3, 4], [5]]


def test_a_stuck_call_holds_up_only_its_own_group():
    async def submit():
        freed = asyncio.Event()

        async def handle(group):
            if "stuck" in group:
                await freed.wait()
            return group

        groups = Groups([partial(handle), partial(handle)], full_size=100)
        stuck = groups.submit("stuck")
        await asyncio.sleep(0)
        later = await groups.submit("later")
        freed.set()
        return later, await stuck

    assert run(submit()) == ("later", "stuck")


@pytest.mark.parametrize("seed", range(8))
def test_everyone_gets_their_own_answer_or_their_groups_error(seed):
    dice, failed = Random(seed), set()

    async def handle(group):
        await asyncio.sleep(dice.choice([0, 0, 0.001, 0.06]))
        if dice.random() < 0.2:
            failed.update(group)
            raise OSError
        return group

    async def submit():
        groups, futures = Groups([partial(handle) for _ in range(3)], full_size=10), []
        for number in range(150):
            futures.append(groups.submit(number, size=dice.choice([0, 1, 1, 12])))
            if dice.random() < 0.1:
                groups.submit(-1).cancel()
            if dice.random() < 0.3:
                await asyncio.sleep(dice.choice([0, 0.002]))
        return await asyncio.gather(*futures, return_exceptions=True)

    answers = [None if isinstance(each, OSError) else each for each in run(submit())]
    assert answers == [None if number in failed else number for number in range(150)]


def test_lookups_that_come_together_are_one_query():
    asked = []

    async def submit():
        lookups = Lookups(lambda names: asked.append(names) or dict.fromkeys(names - {"c"}, True))
        return await asyncio.gather(lookups.submit(["a"]), lookups.submit(["a", "b", "c"]))

    assert run(submit()) == [{"a": True, "b": True}] * 2
    assert asked == [{"a", "b", "c"}]


@pytest.mark.parametrize("seed", range(4))
def test_work_with_the_same_name_is_done_in_order(seed):
    dice, done = Random(seed), []

    async def handle(group):
        await asyncio.sleep(dice.choice([0, 0.001, 0.01]))
        done.extend(group)
        return group

    async def submit():
        groups = Groups(
            [partial(handle) for _ in range(4)], full_size=2, names_in=lambda group: {name for name, _ in group}
        )
        await asyncio.gather(*(groups.submit((dice.choice("abcdefgh"), number)) for number in range(100)))

    run(submit())
    assert done != sorted(done, key=itemgetter(1))
    assert sorted(done, key=itemgetter(0)) == sorted(done)
