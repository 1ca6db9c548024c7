"""The controller that plays a key string."""

from typing import ClassVar, Literal

from screenbot.spec.base import Model
from screenbot.spec.key_strings import parse_keys
from screenbot.spec.network import Input


class KeySequenceSpec(Model):
    blind: ClassVar[bool] = True

    kind: Literal["keys"] = "keys"
    keys: str
    """A key string, in the letters of the genome's actions."""

    def misfit(self, sensors: tuple[Input, ...], actions: tuple[str, ...]) -> str | None:
        """Why it cannot serve these actions, if it cannot."""
        try:
            parse_keys(self.keys, actions)
        except ValueError as error:
            return str(error)
        return None
