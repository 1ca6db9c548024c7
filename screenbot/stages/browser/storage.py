"""Empties all that a page has stored, so that one episode does not reach the next."""

from screenbot.stages.browser.devtools import DevTools, Message
from screenbot.stages.browser.frames import in_frames

_KINDS = "cookies,file_systems,indexeddb,local_storage,cache_storage"
_HAS_STORED = """(async () => {
  try {
    if (localStorage.length || sessionStorage.length || document.cookie) return true;
    if (window === top && name) return true;
    return Boolean((await indexedDB.databases?.())?.length || (await navigator.storage?.estimate())?.usage);
  } catch {
    return false; // Some pages have no storage.
  }
})()"""


class PageStorage:
    """Knows the origins that have been open. guard.js empties what belongs to the tab itself."""

    def __init__(self, devtools: DevTools) -> None:
        self._devtools = devtools
        self._origins: set[str] = set()
        devtools.on("Page.frameNavigated", self._note_origin)

    def is_used(self) -> bool:
        return any(in_frames(self._devtools, _HAS_STORED).values())

    def empty(self) -> None:
        origins, self._origins = self._origins, set()
        if not origins:
            return
        start = self._devtools.start
        calls = [start("Storage.clearDataForOrigin", origin=each, storageTypes=_KINDS) for each in origins]
        for call in (*calls, start("Network.clearBrowserCookies")):
            self._devtools.result(call)

    def _note_origin(self, navigated: Message) -> None:
        if (origin := navigated["frame"]["securityOrigin"]).startswith("http"):
            self._origins.add(origin)
