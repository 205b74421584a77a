"""The plant report in a real browser, and the figure of trends."""

import numpy as np
import pytest
from matplotlib import pyplot

import faultwise as fw
from tests.monitoring.series import noise, series, simulated
from tests.report.conftest import MARKUP
from tests.report.test_browser import browser, find, texts  # noqa: F401


@pytest.fixture(scope="module")
def monitor():
    monitor = fw.Monitor()
    monitor.add(series([1] * 25 + [2] * 4 + [0.001], machine=MARKUP, point=MARKUP))
    monitor.add(series([1] * 30, machine="sound") + series([1] * 9, machine="quit"))
    monitor.add(series([0], 29, machine="dead"))
    for point, severity in (("near", 2), ("far", 0.7)):
        days = range(27, 30)
        monitor.add([simulated(day, "outer", "fan", point, severity=severity) for day in days])
    return monitor


@pytest.fixture
def page(browser, monitor, tmp_path):  # noqa: F811
    fw.report.write_plant_report(tmp_path / "plant.html", monitor, title=MARKUP)
    browser.get((tmp_path / "plant.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def test_machines_come_worst_first_and_their_names_stay_text(page):
    assert page.title == MARKUP
    names = texts(page, "main > details > summary .name bdi")
    assert names == [MARKUP, "fan", "dead", "quit", "sound"]
    assert texts(page, ".tile b") == ["0", "2", "0", "2", "1"]
    assert (len(find(page, "script")), find(page, "img, [src]")) == (1, [])


def test_a_row_opens_on_its_story_trends_and_spectra(page):
    [first] = texts(page, ".machine")
    for part in (
        "first seen on 26 Jan 2024",
        "the machine was stopped",
        "Overall level",
        "IF 3 of",
    ):
        assert part in first
    for selector in (".chart .value", ".chart .baseline", ".chart .limit", ".chart image"):
        assert find(page, selector)[0].rect["width"] > 50
    find(page, "main > details > summary")[1].click()
    assert "far is weaker, and probably carried over from near" in texts(page, ".machine")[1]


def test_tiles_and_the_search_box_filter(page):
    find(page, ".tile.alert")[0].click()
    assert len(texts(page, "main > details")) == 2
    find(page, "#search")[0].send_keys("OUTER")
    assert texts(page, "main > details > summary .name bdi") == ["fan"]


def test_it_fits_a_phone(page):
    metrics = {"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    width = page.execute_script("return document.documentElement.scrollWidth")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 380


def test_a_large_plant_takes_a_few_kilobytes_a_point(tmp_path):
    monitor = fw.Monitor()
    monitor.add(noise(0, machine=f"pump {number}") for number in range(200))
    fw.report.write_plant_report(tmp_path / "plant.html", monitor)
    assert (tmp_path / "plant.html").stat().st_size < 200 * 6000


def test_the_figure_shows_the_worst_points_trends_with_baseline_and_limit(monitor):
    figure = fw.report.plot_trends(monitor)
    figure.canvas.draw()
    [ax] = [ax for ax in figure.axes if ax.get_title("left") == "Overall level"]
    values, baseline, limit = (line.get_ydata() for line in ax.lines)
    np.testing.assert_allclose([values[-1], limit[-1]] / baseline[-1], [2, 1.5], rtol=0.05)
    pyplot.close(figure)
    with pytest.raises(fw.InputError, match="no machine 'pump'"):
        fw.report.plot_trends(monitor, "pump")
