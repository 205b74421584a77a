from faultwise.monitoring.arrivals import Arrivals


def test_a_file_is_held_until_it_stops_changing(tmp_path):
    arrivals, file = Arrivals(5), tmp_path / "a.csv"
    file.write_text("1\n" * 10)
    arrivals.notice([file], 0)
    assert arrivals.settled(4) == []
    file.write_text("1\n" * 20)
    assert (arrivals.settled(6), arrivals.settled(10), arrivals.settled(11)) == ([], [], [file])
    arrivals.notice([file], 12)
    assert (arrivals.settled(99), arrivals.is_whole(file)) == ([], True)


def test_a_file_that_stalls_short_of_the_usual_size_waits_longer(tmp_path):
    arrivals, files = Arrivals(5), [tmp_path / name for name in ("a.csv", "b.csv", "c.csv")]
    for file, lines in zip(files, (100, 50, 0), strict=True):
        file.write_text("1\n" * lines)
    arrivals.notice(files, 0)
    assert [arrivals.settled(now) for now in (5, 59, 60, 999)] == [files[:1], [], files[1:2], []]
