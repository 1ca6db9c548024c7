"""Names what has gone wrong in a page: files that did not come, and errors that no script caught."""

import re
from collections.abc import Mapping

from screenbot.spec.protocols import PageProblems
from screenbot.stages.browser.devtools import DevTools, Message
from screenbot.stages.network.rules import Request
from screenbot.stages.network.site_copy import without_query
from screenbot.stages.server import is_served

_MAX_TEXT_LENGTH = 200
_STATUS = re.compile(r"status of (\d+)")
_ADDRESS = re.compile(r"'(https?://[^']+)'")
_SCRIPT = re.compile(r".*\.(m?js|wasm)(\.gz|\.br)?")


def page_problems(devtools: DevTools, failures: Mapping[str, str]) -> PageProblems:
    """Read the browser's console, which it repeats to a new listener. `failures` explain unanswered files."""
    entries: list[Message] = []
    exceptions: list[Message] = []
    with (
        devtools.listening("Log.entryAdded", lambda added: entries.append(added["entry"])),
        devtools.listening("Runtime.exceptionThrown", lambda it: exceptions.append(it["exceptionDetails"])),
    ):
        for method in ("Log.enable", "Log.disable", "Runtime.disable", "Runtime.enable"):
            devtools.call(method)
    missing = dict(filter(None, (_missing_file(entry, failures) for entry in entries)))
    scripts_first = sorted(missing, key=lambda address: not _SCRIPT.fullmatch(address))
    return PageProblems(
        missing=tuple(f"{_shown(address)} was not loaded: {missing[address]}" for address in scripts_first),
        errors=tuple(_described(each) for each in exceptions if "in promise" not in each["text"]),
        rejections=tuple(_described(each) for each in exceptions if "in promise" in each["text"]),
    )


def _missing_file(entry: Message, failures: Mapping[str, str]) -> tuple[str, str] | None:
    if entry["level"] != "error":
        return None
    if entry["source"] == "network":
        address, status = without_query(entry.get("url", "")), _STATUS.search(entry["text"])
        if not Request(address).names_a_file or address.endswith("/favicon.ico"):
            return None
        return address, f"the answer was {status[1]}" if status else failures.get(address, "it got no answer")
    named = _ADDRESS.search(entry["text"])
    if named and "script" in entry["text"] and "report" not in entry["text"].lower():
        return without_query(named[1]), "the browser blocked it, by the site's own rules"
    return None


def _shown(address: str) -> str:
    return (address.split("/", 3)[3] if is_served(address) else address)[:_MAX_TEXT_LENGTH]


def _described(details: Message) -> str:
    text = str(details.get("exception", {}).get("description", details["text"])).partition("\n")[0]
    return "".join(filter(str.isprintable, text))[:_MAX_TEXT_LENGTH]
