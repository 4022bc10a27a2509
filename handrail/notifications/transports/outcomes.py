"""How an attempt can come to nothing. The words are shown and logged, so they quote no address and no reply."""


class Undelivered(Exception):
    """It will be tried again, unless `final`. With `rest`, the destination's other deliveries wait a little too."""

    def __init__(self, words: str, *, rest: bool = False, final: bool = False, retry_after: int = 0) -> None:
        super().__init__(words)
        self.words, self.rest, self.final, self.retry_after = words, rest, final, retry_after


class Needless(Exception):
    """There is no longer anything to say, or anyone to say it to."""
