import numpy as np

from lsc_helpers.shifts.placing import Mix, Room, TransferKind, scatter

DAY = 48
MIX = Mix((TransferKind(1, (DAY, DAY), (0.2, 0.2)),), spacing=5 * DAY, clearance=3 * DAY)
PAIR = {0: np.array([1]), 1: np.array([0])}


def test_quiet_starts_avoid_barred_stamps_gaps_and_the_ends_of_the_record():
    missing, barred = np.zeros((2, 30, 2), bool)
    missing[10:12, 0] = barred[20, 1] = True
    room, starts = Room(missing, barred), np.arange(-1, 30)
    assert room.quiet([0, 1], starts, 5).tolist() == [*range(7), *range(11, 16), *range(21, 26)]
    assert room.quiet([1], starts, 5, margin=2).tolist() == [*range(2, 14), 23]


def test_what_one_world_takes_stays_free_in_others_and_at_other_substations():
    room, starts = Room(np.zeros((30, 2), bool), worlds=2), np.array([5, 6, 14, 15])
    room.take([0], 10, 15, world=1)
    assert room.free([0, 1], starts, 5).tolist() == [[True] * 4, [True, False, False, True]]
    assert room.free([1], starts, 5).all()


def test_scattered_transfers_keep_their_length_and_clearance_and_avoid_gaps():
    power = np.full((200 * DAY, 2), 10.0)
    power[50 * DAY : 100 * DAY, 0] = np.nan
    injections = scatter(power, PAIR, MIX, [0])
    assert {each.end - each.start for each in injections} == {DAY}
    starts = np.sort([each.start for each in injections if 0 in each.route.columns])
    assert len(starts) > 10
    assert np.diff(starts).min() >= 4 * DAY
    assert not ((starts > 49 * DAY) & (starts < 100 * DAY)).any()


def test_a_longer_record_repeats_the_draws_of_a_shorter_one():
    short, long = (
        [(each.route, each.start) for each in scatter(np.ones((days * DAY, 2)), PAIR, MIX, [1]) if each.end < 80 * DAY]
        for days in (100, 200)
    )
    assert short == long != []
