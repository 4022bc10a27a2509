"""Explains why the mail server refused a message, without quoting its answer or the password."""

import smtplib
import ssl

from handrail.notifications.transports.outcomes import Undelivered


def explain(error: OSError | ValueError) -> Undelivered:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code = max(code for code, _ in error.recipients.values())
        return Undelivered(f"The mail server refused the address ({code}).", final=code >= 500)
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return Undelivered("The mail server refused the user and password in HANDRAIL_SMTP_URL.")
    if isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500 and error.smtp_code != 530:
        return Undelivered(f"The mail server refused the message ({error.smtp_code}).", final=True)
    if isinstance(error, smtplib.SMTPResponseException):
        asks = " It asks for encryption or a sign-in: check HANDRAIL_SMTP_URL." if error.smtp_code == 530 else ""
        return Undelivered(f"The mail server answered {error.smtp_code}.{asks}")
    if isinstance(error, ssl.SSLCertVerificationError):
        return Undelivered(
            f"The mail server's certificate is not trusted ({error.verify_message.rstrip('.')}), so nothing was sent. "
            "It must be valid for the host in HANDRAIL_SMTP_URL; SSL_CERT_FILE can name a private authority."
        )
    if isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError):
        return Undelivered("The mail server does not offer the encryption or sign-in that HANDRAIL_SMTP_URL asks for.")
    if isinstance(error, smtplib.SMTPServerDisconnected):
        # A server that expects TLS at once never greets a client that waits to say STARTTLS.
        return Undelivered("The mail server hung up or did not answer. Check the scheme and port in HANDRAIL_SMTP_URL.")
    if isinstance(error, OSError):
        return Undelivered("The mail server could not be reached.")
    return Undelivered("The address is not a valid one.", final=True)
