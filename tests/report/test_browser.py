"""The report in a real browser. These skip without Chromium and its driver."""

import shutil
from collections import Counter
from dataclasses import replace

import pytest

import faultwise as fw
from faultwise.report.entries import Entry, Place
from faultwise.report.page import write_page
from tests.report.conftest import MARKUP


@pytest.fixture(scope="module")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("Chromium is not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1200,900"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def page(browser, diagnoser, recordings, tmp_path):
    found = diagnoser.diagnose(recordings)
    fw.report.write_report(tmp_path / "r.html", recordings, found, title=MARKUP, method=MARKUP)
    browser.get((tmp_path / "r.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_elements("css selector", selector)


def texts(page, selector):
    return [each.text for each in find(page, selector) if each.is_displayed()]


def test_names_and_labels_stay_text_and_nothing_is_fetched(page):
    assert page.title == MARKUP
    assert MARKUP in texts(page, ".name")
    assert any(MARKUP in text for text in texts(page, ".headline"))
    assert (len(find(page, "script")), find(page, "img, [src], [href]")) == (1, [])


def test_each_recording_opens_on_its_evidence(page):
    levels = texts(page, ".verdict")
    assert levels[-2:] == ["No signal", "Normal"]
    counts = dict(zip(texts(page, ".tile strong"), map(int, texts(page, ".tile b")), strict=True))
    assert +Counter(counts) == Counter(levels)
    assert len(texts(page, ".evidence")) == 1
    find(page, "#expand")[0].click()
    evidence = texts(page, ".evidence")
    [clipped] = [text for text in evidence if "is clipped" in text]
    for part in ("ignorance", "THEN outer", " dB ", "Waveform", "Envelope spectrum"):
        assert part in clipped
    assert sum("The model names no class" in text for text in evidence) == 1
    assert "Check the sensor" in texts(page, ".said")[-2]
    assert all(trace.rect["width"] > 300 for trace in find(page, ".trace") if trace.is_displayed())


def test_tiles_and_the_search_box_filter(page):
    find(page, ".tile.unusable")[0].click()
    assert texts(page, ".name") == ["dead"]
    find(page, ".tile.unusable")[0].click()
    find(page, "#search")[0].send_keys("OUTER RACE")
    assert (texts(page, ".name"), texts(page, "#shown")) == (["clipped"], ["1 of 5"])


def test_it_fits_a_phone(page):
    metrics = {"width": 380, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    width = page.execute_script("return document.documentElement.scrollWidth")
    page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 380


def test_five_hundred_recordings_stay_small_and_can_be_searched(
    browser, diagnoser, recordings, tmp_path
):
    entry = Entry.of(recordings[3], diagnoser.diagnose_one(recordings[3]), "pump")
    entries = [replace(entry, place=Place(f"pump {number}.")) for number in range(500)]
    write_page(tmp_path / "r.html", entries)
    assert (tmp_path / "r.html").stat().st_size < 1e7
    browser.get((tmp_path / "r.html").as_uri())
    find(browser, "#search")[0].send_keys("pump 499.")
    [row] = find(browser, "main > details:not([hidden])")
    row.click()
    assert "Envelope spectrum" in row.text
