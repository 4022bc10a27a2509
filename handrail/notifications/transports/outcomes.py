"""The ways in which a delivery is not sent. Their messages are shown and logged, so they quote no URL or reply."""


class Undelivered(Exception):
    """The attempt failed, and is retried unless `final`. With `rest`, the destination's other deliveries wait too."""

    def __init__(
        self, words: str, *, rest: bool = False, final: bool = False, retry_after: int = 0, status: int = 0
    ) -> None:
        super().__init__(words)
        self.status = status  # of the HTTP answer, if there was one
        self.words, self.rest, self.final, self.retry_after = words, rest, final, retry_after


class Gone(Undelivered):
    """The device no longer exists at its push service, so it is removed."""


class Needless(Exception):
    """The delivery is skipped, because it no longer has any content or any recipient."""


class NotReached(Needless):
    """The person can no longer be reached in this way, so their next way is tried."""


Result = str | Undelivered | Needless  # of an attempt; text says that it was sent
