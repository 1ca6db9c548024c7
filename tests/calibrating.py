"""A user of `screenbot calibrate`, who works its page in a real browser and counts what that takes."""

import contextlib
import subprocess
import sys

import cv2
import numpy as np
from playwright.sync_api import sync_playwright

from screenbot.spec.images import decode
from screenbot.stages.browser.find import find_browser
from screenbot.vision.masks import near_colour
from tests.support import eventually


@contextlib.contextmanager
def calibrator(*arguments):
    command = [sys.executable, "-m", "screenbot", "calibrate", *map(str, arguments), "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process, users_browser() as browser:
        try:
            with visiting(browser, process.stdout.readline().strip(), process) as user:
                yield user
        finally:
            process.terminate()


@contextlib.contextmanager
def users_browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_browser())


@contextlib.contextmanager
def visiting(browser, address, process=None):
    with contextlib.closing(browser.new_page(viewport={"width": 1280, "height": 800})) as page:
        page.set_default_timeout(180_000)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        yield User(page, process)
        assert not errors


class User:
    """Each click, drag, scrub and typed entry counts as one deed. The keys of the game do not."""

    def __init__(self, page, process):
        self.page, self.process, self.deeds = page, process, 0
        self._settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self._did()

    def record(self):
        self.page.locator("#record").click()
        self._did()
        self.page.wait_for_selector("#picture.live #frame[src]")

    def stop(self):
        self.press("Stop")
        self.page.wait_for_selector("#picture:not(.live)")
        self._settle()

    def hold(self, key, seconds=0.1):
        self.page.keyboard.down(key)
        self.page.wait_for_timeout(1000 * seconds)
        self.page.keyboard.up(key)

    def linger(self, pictures):
        """Counted in pictures, which come slowly on a busy machine."""
        for _ in range(pictures):
            self.picture()

    def scrub(self, frame):
        self.page.get_by_label("Frame", exact=True).fill(str(frame))
        self._did()

    def enter(self, label, text):
        entry = self.page.get_by_label(label, exact=True)
        entry.fill(text)
        entry.press("Enter")
        self._did()

    def tick(self, label):
        self.page.get_by_label(label).click()
        self._did()

    def choose(self, label, option):
        self.page.get_by_label(label).select_option(option)
        self._did()

    def value(self, label):
        return self.page.get_by_label(label, exact=True).input_value()

    def click(self, point):
        self.page.mouse.click(*self._on_page(point))
        self._did()

    def drag(self, start, end):
        self.page.mouse.move(*self._on_page(start))
        self.page.mouse.down()
        self.page.mouse.move(*self._on_page(end), steps=2)
        self.page.mouse.up()
        self._did()

    def finish(self, screenshot=None):
        """Saves and leaves, and prints the page's notes and the count of deeds."""
        self.press("Save")
        if screenshot:
            self.page.screenshot(path=screenshot)
        print(self.text(".problem, .note, #next"))
        self.press("Finish")
        print(f"{self.deeds} clicks and entries, {self.frames} frames")

    @property
    def frames(self):
        return int(self.page.get_by_label("Frame", exact=True).get_attribute("max")) + 1

    def picture(self, frame=None):
        """Return the picture of a recorded frame, or the live one."""
        address = self.page.url + ("live" if frame is None else f"pictures/{frame}")
        return decode(eventually(lambda: self.page.request.get(address).body()))

    def text(self, selector):
        return " ".join(self.page.locator(selector).all_inner_texts())

    def _on_page(self, point):
        frame = self.page.locator("#frame")
        box = frame.bounding_box()
        zoom = box["width"] / frame.evaluate("image => image.naturalWidth")
        return box["x"] + point[0] * zoom, box["y"] + point[1] * zoom

    def _did(self):
        self.deeds += 1
        self._settle()

    def _settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")


def spot(picture, colour, box=None, tolerance=30):
    """The middle of the largest patch of a colour, or None."""
    left, top, width, height = box or (0, 0, picture.shape[1], len(picture))
    part = np.ascontiguousarray(picture[top : top + height, left : left + width])
    _, _, stats, middles = cv2.connectedComponentsWithStats(
        near_colour(part, colour, tolerance).view(np.uint8)
    )
    if len(stats) < 2 or stats[1:, 4].max() < 16:
        return None
    x, y = middles[1 + stats[1:, 4].argmax()]
    return round(left + x), round(top + y)
