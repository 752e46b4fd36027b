"""The report and the live page, in Chromium: `make test-browser`."""

import re
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from support.browser import chromium_flags
from support.processes import running

SHOWN = "return document.querySelector('svg g:not([display])').innerHTML"


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in chromium_flags(tmp_path):
        options.add_argument(flag)
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which("chromedriver"))
    ) as browser:
        yield browser


def until(browser, condition):
    return WebDriverWait(browser, 30, 0.05).until(lambda _: condition())


def text(browser):
    return browser.execute_script("return document.body.innerText")


def test_the_report_plays_pauses_and_scrubs(browser, gibbsarm):
    gibbsarm("learn", "--task", "push", "--steps", 600, "--out", "run")
    browser.get(Path(gibbsarm("report", "run").json["report"]).absolute().as_uri())
    first, clock = browser.execute_script(SHOWN), browser.find_element("tag name", "output")
    until(browser, lambda: browser.execute_script(SHOWN) != first)
    (button := browser.find_element("tag name", "button")).click()
    assert button.text == "Play"
    (slider := browser.find_element("tag name", "input")).send_keys(webdriver.Keys.END)
    last = browser.execute_script(SHOWN)
    assert clock.text == "14.9 s"
    slider.send_keys(webdriver.Keys.HOME)
    assert (clock.text, browser.execute_script(SHOWN) != last) == ("0.0 s", True)
    assert not browser.get_log("browser")


def test_the_live_page_follows_a_run_and_says_when_it_is_over(browser, tmp_path):
    with running("learn", "--task", "push", "--watch", cwd=tmp_path) as learning:
        browser.get(
            next(found for line in learning.stderr if (found := re.findall("http.*", line)))[0]
        )
        until(
            browser,
            lambda: (
                "The hardest-working servo" in text(browser) and ": practising" in text(browser)
            ),
        )
        first = browser.execute_script(SHOWN)
        assert 'class="thing"' in first
        until(browser, lambda: browser.execute_script(SHOWN) != first)
        assert "All of this practice was simulated" in text(browser)
        assert not browser.get_log("browser")
    until(browser, lambda: "no longer serving" in text(browser))
