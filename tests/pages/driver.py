"""The browser that BROWSER names, `chromium` or `firefox`, and what a user does with it."""

import atexit
import os
import shutil
import sys
import time
import unittest
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from served import Served

from pages.link import Link, link_to

MARKUP = "<img src=x><b>&amp;"
IS_FIREFOX = os.environ.get("BROWSER") == "firefox"
SCREEN, PHONE, PHONE_ON_ITS_SIDE = (1280, 900), (390, 750), (844, 390)
only_in_chromium = unittest.skipIf(IS_FIREFOX, "it needs Chromium's own protocol")
script_errors: list[str] = []


def installed(name: str) -> str:
    return shutil.which(name) or sys.exit(f"{name} is not installed: see .ci/run")


@cache
def browser() -> WebDriver:
    started = firefox() if IS_FIREFOX else chromium()
    atexit.register(started.quit)
    return started


def chromium() -> WebDriver:
    options = webdriver.ChromeOptions()
    options.binary_location, options.accept_insecure_certs = installed("chromium"), True
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = ["--headless", "--disable-dev-shm-usage", "--disable-background-networking"]
    # Chromium refuses to start as root with its sandbox.
    for flag in flags + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver")))


def firefox() -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location, options.accept_insecure_certs = installed("firefox-esr"), True
    options.enable_bidi = True
    options.add_argument("--headless")
    started = webdriver.Firefox(options, webdriver.FirefoxService(installed("geckodriver")))
    script: Any = started.script
    script.add_javascript_error_handler(lambda error: script_errors.append(str(error)))
    return started


def run_script(script: str, *arguments: object) -> Any:
    return browser().execute_script(script, *arguments)


def resize(size: tuple[int, int]) -> None:
    viewport = {"width": size[0], "height": size[1]}
    if IS_FIREFOX:
        browser().browsing_context.set_viewport(context=browser().current_window_handle, viewport=viewport)
    else:
        device = viewport | {"deviceScaleFactor": 1, "mobile": size != SCREEN}
        browser().execute_cdp_cmd("Emulation.setDeviceMetricsOverride", device)


def find(selector: str) -> WebElement:
    return browser().find_element(By.CSS_SELECTOR, selector)


def find_all(selector: str) -> list[WebElement]:
    return browser().find_elements(By.CSS_SELECTOR, selector)


def wait(is_done: Callable[[], object], what: str) -> None:
    """Looks again after any error of the driver. When a page is replaced in the middle of a look, the error
    depends on the moment: Chromium may call an element missing or stale, or give an unknown error."""
    deadline = time.monotonic() + 60
    last_error = None
    while time.monotonic() < deadline:
        try:
            if is_done():
                return
            last_error = None
        except WebDriverException as error:
            last_error = error
        time.sleep(0.05)
    raise AssertionError(f"waited for {what}") from last_error


def expect(selector: str, text: str) -> None:
    wait(lambda: text in find(selector).text, f"{text!r} in {selector}")


def click(text: str) -> None:
    path = f"//*[self::a or self::button or self::summary][.='{text}']"

    def has_clicked() -> bool:
        browser().find_element(By.XPATH, path).click()
        return True

    # A page that renews itself can replace the element between the search and the click.
    wait(has_clicked, repr(text))


def press(*keys: str) -> None:
    ActionChains(browser()).send_keys(*keys).perform()


def point_at(actions: ActionChains, square: str) -> ActionChains:
    board = find(".board")
    step = board.size["width"] / 8 * (1 if board.get_dom_attribute("data-flipped") is None else -1)
    file, rank = "abcdefgh".index(square[0]), int(square[1]) - 1
    return actions.move_to_element_with_offset(board, round((file - 3.5) * step), round((3.5 - rank) * step))


def click_squares(*squares: str) -> None:
    actions = ActionChains(browser(), duration=0)
    for square in squares:
        point_at(actions, square).click()
    actions.perform()


def drag(start: str, end: str) -> None:
    actions = point_at(ActionChains(browser(), duration=0), start).click_and_hold()
    point_at(actions, end).release().perform()


def paste(text: str) -> None:
    find("textarea").clear()
    find("textarea").send_keys(text)
    click("Show it")


def log_in(token: str) -> None:
    wait(lambda: find("[name=token]"), "the login form")
    find("[name=token]").send_keys(token, Keys.ENTER)
    expect(".account", "Log out")


def value_of(selector: str) -> str:
    return str(find(selector).get_property("value"))


def fill(**fields: str) -> None:
    for name, text in fields.items():
        find(f"[name={name}]").clear()
        find(f"[name={name}]").send_keys(text)


def texts(selector: str) -> list[str]:
    return [found.text for found in find_all(selector)]


def overflow() -> int:
    """How far the page reaches beyond the screen."""
    return int(
        run_script("const page = document.documentElement; return page.scrollWidth - page.clientWidth")
    )


class PageTest(unittest.TestCase):
    served: ClassVar[Served]
    link: Link | None = None

    def setUp(self) -> None:
        resize(SCREEN)

    def slow_down(self, latency: float) -> Link:
        link = self.link = self.enterContext(link_to(self.served.url, latency))
        return link

    def visit(self, path: str) -> None:
        browser().get((self.link or self.served).url + path)
        run_script("window.wasNotReloaded = true")

    def log_in_as(self, name: str) -> None:
        self.visit("/login")
        log_in(self.served.run("token", "create", name, "--role", "author")["token"])

    def assert_not_reloaded(self) -> None:
        self.assertTrue(run_script("return window.wasNotReloaded"))

    def emulate(self, command: str, on: dict[str, object], off: dict[str, object]) -> None:
        browser().execute_cdp_cmd(f"Emulation.{command}", on)
        self.addCleanup(browser().execute_cdp_cmd, f"Emulation.{command}", off)

    def tearDown(self) -> None:
        browser().delete_all_cookies()
        browser().get("about:blank")
        # Script errors, and anything that the content security policy had to block.
        log = [] if IS_FIREFOX else browser().execute("getLog", {"type": "browser"})["value"]
        errors = script_errors + [entry for entry in log if entry["source"] != "network"]
        script_errors.clear()
        self.assertEqual(errors, [])
