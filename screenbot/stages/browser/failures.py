"""Adds a picture to the error of a page that cannot be reached, hangs, never loads or floods dialogs."""

import binascii
import contextlib
import time
from collections.abc import Callable, Iterator

from screenbot.spec.errors import NotFoundError, ScreenbotError
from screenbot.spec.images import Pixels, decode
from screenbot.stages.browser.devtools import DevTools, PageError
from screenbot.store.failures import save_failure, see_picture

_PICTURE_SECONDS = 5
_PICTURE_PAUSES = (0, 0.3, 1)


class UnreachableError(NotFoundError):
    """The browser got no page from the address."""

    has_been_shown = False


@contextlib.contextmanager
def showing_failure(
    devtools: DevTools, game: str, take: Callable[[], Pixels] | None = None
) -> Iterator[None]:
    """On an error of the page, stop it, save its picture and name that in the error."""
    try:
        yield
    except (PageError, UnreachableError) as error:
        if error.has_been_shown:
            raise
        patience, devtools.patience = devtools.patience, _PICTURE_SECONDS
        path = None
        # The browser may be past answering, or refuse calls while it changes to its error page.
        for pause in _PICTURE_PAUSES:
            time.sleep(pause)
            with contextlib.suppress(ScreenbotError):
                devtools.start("Runtime.terminateExecution")
                devtools.call("Page.stopLoading")
                path = save_failure(game, "page", take() if take else _screenshot(devtools))
                break
        devtools.patience = patience
        error.args, error.has_been_shown = (f"{error}{see_picture(path)}",), True
        raise


def _screenshot(devtools: DevTools) -> Pixels:
    return decode(binascii.a2b_base64(devtools.call("Page.captureScreenshot")["data"]))
