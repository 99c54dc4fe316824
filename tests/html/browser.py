"""Opens a report in headless Chromium, and uses it as a person would."""

import json
import os
import pathlib
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--window-size=1440,1000"]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, path):
        self.driver.get(pathlib.Path(path).resolve().as_uri())
        wait = WebDriverWait(self.driver, 60, poll_frequency=0.02)
        wait.until(lambda _: self.run("return 'ready' in document.body.dataset"))

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector, key="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(found => found[arguments[1]])"
        return self.run(script, selector, key)

    def labels(self, selector):
        return self.texts(selector, "ariaLabel")

    def table(self):
        """The open view's rows, as lists of their cells' texts."""
        return self.run("return [...document.querySelectorAll('#view tbody tr')]"
                        ".map(row => [...row.cells].map(cell => cell.textContent))")

    def press(self, *keys, holding=None):
        actions = webdriver.ActionChains(self.driver)
        if holding:
            actions.key_down(holding).send_keys(*keys).key_up(holding).perform()
        else:
            actions.send_keys(*keys).perform()

    def drag(self, start, end):
        """Points are (x, y) as fractions of the timeline's lanes."""
        lanes = self.find("#lanes")
        size = lanes.rect
        actions = webdriver.ActionChains(self.driver, duration=0)
        for (x, y), act in ((start, actions.click_and_hold), (end, actions.release)):
            actions.move_to_element_with_offset(lanes, round((x - 0.5) * size["width"]),
                                                round((y - 0.5) * size["height"]))
            act()
        actions.perform()

    def messages(self):
        """What the console got since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses that pages asked for since the last call."""
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]
