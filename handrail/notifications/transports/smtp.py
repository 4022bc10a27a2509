"""Django's SMTP backend, with a longer wait for the reply that acknowledges a message.

By then the server has the message and will probably deliver it, so giving up early would send it twice.
"""

import smtplib

from django.core.mail.backends import smtp

from handrail.notifications.people.ways import ACKNOWLEDGE_SECONDS

_START_MAIL_INPUT = 354


class _Patient(smtplib.SMTP):
    _last_code = 0

    def getreply(self) -> tuple[int, bytes]:
        if self.sock:
            self.sock.settimeout(ACKNOWLEDGE_SECONDS if self._last_code == _START_MAIL_INPUT else self.timeout)
        self._last_code, words = super().getreply()
        return self._last_code, words


class _PatientOverTls(_Patient, smtplib.SMTP_SSL):
    pass


class EmailBackend(smtp.EmailBackend):
    @property
    def connection_class(self) -> type[smtplib.SMTP]:
        return _PatientOverTls if self.use_ssl else _Patient
