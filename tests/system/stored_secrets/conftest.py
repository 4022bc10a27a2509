import pytest

from handoffs.encryption import keyring
from tests.app.notifications.receivers import receiving


@pytest.fixture
def receiver(settings):
    """The key file is put back afterwards, since later tests share the data folder."""
    file = keyring().file
    before = file.read_bytes() if file.exists() else None
    with receiving() as server:
        settings.ALLOWED_DESTINATIONS = [server.host]
        yield server
    file.write_bytes(before) if before else file.unlink(missing_ok=True)
