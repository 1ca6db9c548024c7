"""Pauses each request of a browser, and answers it from the copy, from the site or not at all."""

import binascii
import contextlib
import logging
import re
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from screenbot.stages.browser.devtools import BROWSER, DevTools, Message
from screenbot.stages.network import rules
from screenbot.stages.network.download import TooLargeError, download, is_private
from screenbot.stages.network.handover import Handover
from screenbot.stages.network.pacing import Pacing
from screenbot.stages.network.rules import Request
from screenbot.stages.network.site_copy import Answer, SiteCopy, without_query
from screenbot.stages.server import is_served

log = logging.getLogger(__name__)

MAX_FILES = 3000
MAX_BYTES = 500_000_000
MAX_FILE_BYTES = 200_000_000
_MAX_PAGE_BYTES = 50_000_000
_PAGE_SECONDS = 20
_FILE_SECONDS = 10
# Another site's address that names no file is most often a tracker, and the page's load waits for it.
_TRACKER_SECONDS = 2
_LEAVING_SECONDS = 2
_QUIET_SECONDS = 0.15
_DOWNLOADS_AT_ONCE = 12
_LARGEST_PIPED_BYTES = 4_000_000
_MAX_UNANSWERED = 1000
_KEPT_BY_THE_BROWSER = ("Cache-Control", "max-age=86400")
_RANGE = re.compile(r"bytes=(\d+)-(\d*)")
_HELD_BACK = Answer(failure="it was not sent, as that takes --online")
# A script that reports a score goes on more often after an answer than after a failure.
_UNAVAILABLE = (("Content-Type", "application/json"), ("Access-Control-Allow-Credentials", "true"))
_TOO_MANY_REQUESTS = Answer(429)


class Gate:
    """Stands between one browser and the network. With `online`, it only paces the browser."""

    def __init__(
        self, devtools: DevTools, copy: SiteCopy, handover: Handover, online: bool, link: str
    ) -> None:
        self._handover = handover
        self._devtools, self._copy, self.online = devtools, copy, online
        self._policy = rules.policy_headers(online, link)
        self.pacing = Pacing(copy)
        self._downloading = threading.Semaphore(_DOWNLOADS_AT_ONCE)
        self._unanswered: set[str] = set()
        self._on_their_way: set[str] = set()
        self._frames: set[str] = set()
        self._frames_before_visit: set[str] | None = None
        self._has_told = False
        self.downloads = 0
        """How many files this browser has fetched. One address that is asked again and again counts once."""
        self.last_progress = 0.0
        self.refusal: str | None = None
        """Says which limit the page has passed."""
        self.begin_load("")
        devtools.on("Fetch.requestPaused", self._on_request)
        devtools.result(devtools.start_in(BROWSER, "Fetch.enable", patterns=[{"urlPattern": "http*"}]))

    def begin_load(self, address: str) -> None:
        self._page = Request(address)
        self._redirected: set[str] = set()
        self.failures: dict[str, str] = {}
        """Why each address that got no answer since the load began got none."""
        self.page_status = 0
        self.busy_hosts: set[str] = set()
        """The hosts that have refused a part of the page, and said to come back later."""

    def open_requests(self) -> set[str]:
        return self._unanswered.copy()

    def let_reports_leave(self) -> None:
        """Online, give the page's last posts a moment to reach its server before the browser is ended."""
        deadline = time.monotonic() + _LEAVING_SECONDS
        while self.online and time.monotonic() < deadline:
            time.sleep(_QUIET_SECONDS)
            is_quiet = time.monotonic() - self.last_progress >= _QUIET_SECONDS
            if is_quiet and not (self._unanswered or self._on_their_way):
                return

    @contextlib.contextmanager
    def visiting(self, name: str, *, after_a_press: bool = False) -> Iterator[bool]:
        """Yield whether this is the command's first visit of that name. Only then is any address fetched.

        After a press that holds only for the frames that it brings, as the others would report the press.
        """
        if self.online or self._copy.noted(f"visited {name}"):
            yield False
            return
        with self._copy.locked(f"visit {name}"):
            is_first = not self._copy.noted(f"visited {name}")
            if is_first:
                self._frames_before_visit = set(self._frames) if after_a_press else set()
            try:
                yield is_first
            finally:
                self._frames_before_visit = None
            self._copy.note(f"visited {name}", time.time())

    def _on_request(self, paused: Message) -> None:
        address = paused["request"]["url"]
        self._frames.add(paused["frameId"])
        if is_served(address):
            self._tell("Fetch.continueRequest", paused)
        elif len(self._unanswered) >= _MAX_UNANSWERED:
            self.refusal = f"it has more than {_MAX_UNANSWERED:,} requests open at once"
            self._tell("Fetch.failRequest", paused, errorReason="Failed")
        else:
            self._unanswered.add(paused["requestId"])
            before = self._frames_before_visit
            is_visit = before is not None and paused["frameId"] not in before
            threading.Thread(target=self._handle, args=(paused, is_visit), daemon=True).start()

    def _handle(self, paused: Message, is_visit: bool) -> None:
        asked, kind = paused["request"], paused["resourceType"]
        is_the_page = kind == "Document" and paused["frameId"] == self._devtools.top_frame
        request = Request(asked["url"], asked["method"], kind, is_the_page)
        try:
            if self.online:
                self._let_through(paused, request)
            else:
                self._respond(paused, request, self._answer(paused, request, is_visit))
        except (OSError, sqlite3.Error) as error:
            self.refusal = f"its copy cannot be kept in the temporary folder ({error})"
            self._tell("Fetch.failRequest", paused, errorReason="Failed")
        finally:
            self._unanswered.discard(paused["requestId"])

    def _let_through(self, paused: Message, request: Request) -> None:
        self.last_progress = time.monotonic()
        self._on_their_way.discard(paused["requestId"])
        if "responseErrorReason" in paused:
            self._tell("Fetch.continueRequest", paused)
        elif status := paused.get("responseStatusCode"):
            headers = tuple((each["name"], each["value"]) for each in paused["responseHeaders"])
            answer = Answer(status, headers)
            self.pacing.note_answer(request.host, answer)
            self._note_outcome(request, answer)
            self._tell("Fetch.continueRequest", paused)
        elif self.pacing.is_left_alone(request.host):
            self._respond(paused, request, _TOO_MANY_REQUESTS)
        else:
            if request.is_report:
                self._on_their_way.add(paused["requestId"])
            self._tell("Fetch.continueRequest", paused, interceptResponse=True)

    def _answer(self, paused: Message, request: Request, is_visit: bool) -> Answer:
        if request.is_for_the_icon:
            return Answer(404)
        if request.is_report:
            return self._hold_back(request)
        copy, headers = self._copy, paused["request"]["headers"]
        # A local page has no site to visit. It may load its engine and fonts.
        if is_visit and (request.is_part_of_a_page or not is_served(self._page.address)):
            headers = rules.visit_headers(headers)
            request = replace(
                request, address=rules.same_file(request, copy.variants(request.address)) or request.address
            )
            copy.note(f"query {request.host} {request.query}", 1)
            copy.note(f"cookies {request.host}", headers.get("cookie", ""))
        else:
            is_sites_query = bool(copy.noted(f"query {request.host} {request.query}"))
            address = rules.late_address(request, copy.variants(request.address), is_sites_query)
            if not address:
                return self._hold_back(request)
            request = replace(request, address=address)
            headers = rules.late_headers(headers, copy.noted(f"cookies {request.host}"))
        # A site that redirects to set a cookie, and then back, answers differently the second time.
        is_stale = is_visit and request.address in self._redirected
        if not is_stale and (stored := copy.get(request.address)):
            return stored
        with copy.locked(request.address):
            stored = None if is_stale else copy.get(request.address)
            return stored or self._fetch(request, headers)

    def _fetch(self, request: Request, headers: dict[str, str]) -> Answer:
        if self.pacing.is_left_alone(request.host):
            return _TOO_MANY_REQUESTS
        page_host, host = (urlsplit(each.address).hostname or "" for each in (self._page, request))
        if is_private(host) and not is_private(page_host):  # A browser would refuse this too.
            return Answer(failure="a public site may not reach this network")
        count, size = self._copy.totals()
        if count >= MAX_FILES or size >= MAX_BYTES:
            self.refusal = f"it fetches more than {MAX_FILES:,} files or {MAX_BYTES // 1_000_000} MB"
            return Answer(failure=self.refusal)
        is_file = request.names_a_file or request.is_part_of_a_page or request.host == self._page.host
        patience = _PAGE_SECONDS if request.is_the_page else _FILE_SECONDS if is_file else _TRACKER_SECONDS
        limit = _MAX_PAGE_BYTES if request.kind == "Document" else MAX_FILE_BYTES
        if request.names_a_file or not self._copy.variants(request.address):
            self.downloads += 1
        try:
            with self._downloading:
                answer = download(request.address, headers, patience, limit, self._note_progress)
        except TooLargeError as error:
            answer = Answer(failure=f"it {error}")
            if request.kind != "Media":  # A game does without a film or a radio station.
                self.refusal = f"{without_query(request.address)} {error}"
        # A page that cannot be reached is tried again by the next load. A stalled tracker is not.
        is_passing = request.is_the_page and (answer.failure or answer.status >= 500)
        if not self.pacing.note_answer(request.host, answer) and not is_passing:
            self._copy.put(request.address, answer)
        return answer

    def _hold_back(self, request: Request) -> Answer:
        if not self._has_told and not self._copy.noted("told"):
            self._copy.note("told", 1)
            log.info(
                "The page's %s to %s was not sent, and no such request will be. "
                "If the game needs its server, add --online.",
                request.method,
                without_query(request.address)[:200],
            )
        self._has_told = True
        return _HELD_BACK

    def _respond(self, paused: Message, request: Request, answer: Answer) -> None:
        self._note_outcome(request, answer)
        if answer is _HELD_BACK and request.kind in ("Fetch", "XHR"):
            origin = paused["request"]["headers"].get("Origin", "*")
            answer = Answer(503, (*_UNAVAILABLE, ("Access-Control-Allow-Origin", origin)), b"{}")
        if answer.failure:
            # After an abort the page stays as it is, in place of the browser's error page.
            stays = answer is _HELD_BACK and request.is_the_page
            self._tell("Fetch.failRequest", paused, errorReason="Aborted" if stays else "Failed")
            return
        if answer.header("location"):
            self._redirected.add(request.address)
        answer = _asked_part(answer, paused["request"]["headers"])
        headers = [*answer.headers, *self._policy.items()]
        if answer.status == 200:
            headers.append(_KEPT_BY_THE_BROWSER)
            if len(answer.body) > _LARGEST_PIPED_BYTES and request.kind != "Document":
                # The page still sees the address that it asked for.
                self._tell(
                    "Fetch.continueRequest", paused, url=self._handover.offer(answer.body, dict(headers))
                )
                return
        headers.append(("Content-Length", str(len(answer.body))))
        self._tell(
            "Fetch.fulfillRequest",
            paused,
            responseCode=answer.status,
            responsePhrase="Copied",  # The browser knows no phrase for an unusual status.
            responseHeaders=[{"name": name, "value": value} for name, value in headers],
            body=binascii.b2a_base64(
                b"" if request.method == "HEAD" else answer.body, newline=False
            ).decode(),
        )

    def _note_outcome(self, request: Request, answer: Answer) -> None:
        self._note_progress()
        if answer.failure:
            self.failures[without_query(request.address)] = answer.failure
        if request.is_the_page:
            self.page_status, self._page = answer.status, request
        is_needed = request.is_the_page or request.host == self._page.host or request.kind == "Document"
        if answer.status in (429, 503) and is_needed and self.pacing.is_left_alone(request.host):
            self.busy_hosts.add(request.host)

    def _note_progress(self) -> None:
        self.last_progress = time.monotonic()

    def _tell(self, method: str, paused: Message, **params: Any) -> Future[Message]:
        """Answer a paused request. The reply is of no interest, as the page may have dropped the request."""
        return self._devtools.start_in(BROWSER, method, requestId=paused["requestId"], **params)


def _asked_part(answer: Answer, headers: Mapping[str, str]) -> Answer:
    """Return the range of a whole file that a request asks for, as one for a sound does."""
    asked = _RANGE.fullmatch(headers.get("Range", ""))
    size = len(answer.body)
    if not asked or answer.status != 200 or int(asked[1]) >= size:
        return answer
    first = int(asked[1])
    last = min(int(asked[2] or size), size - 1, first + _LARGEST_PIPED_BYTES)
    content_range = ("Content-Range", f"bytes {first}-{last}/{size}")
    return Answer(206, (*answer.headers, content_range), answer.body[first : last + 1])
