"""By its name this file comes last, when its clients have had their time."""


def test_slow_requests_are_cut(slow_clients):
    assert slow_clients.result() == [True, True]
