"""Mail over STARTTLS and over implicit TLS, from HANDRAIL_SMTP_URL to a server that asks for a sign-in."""

import html
import runpy
import ssl
from contextlib import ExitStack

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

import handrail.settings.mail
from handrail.accounts.addresses import set_address
from handrail.administration.models import Invitation
from tests.app.notifications.running import run_all
from tests.support.mail import mail_server, text_of

pytestmark = [
    pytest.mark.once,
    pytest.mark.filterwarnings("ignore:Session.login_data is deprecated", "ignore:Requiring AUTH while not requiring"),
]
AUTHORITY = trustme.CA()
SCHEMES = ["smtp+starttls", "smtps"]
ADDRESS = "reviewer@example.com"


@pytest.fixture
def serve():
    """Start a mail server. Its `sign_ins` has each user and password that it was sent, and whether TLS was on."""
    with ExitStack() as running:

        def serve(scheme, certificate=None):
            sign_ins, tls = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            (certificate or AUTHORITY.issue_cert("127.0.0.1")).configure_cert(tls)

            def authenticator(server, session, envelope, mechanism, given):
                sign_ins.append((given.login, given.password, bool(server.transport.get_extra_info("ssl_object"))))
                return AuthResult(success=given.password == b"p@ss/word", handled=False)

            encryption = {
                "smtp+starttls": {"tls_context": tls, "require_starttls": True},
                "smtps": {"ssl_context": tls, "auth_require_tls": False},  # aiosmtpd counts only STARTTLS as TLS
                "smtp": {"auth_require_tls": False},
            }[scheme]
            mailbox = running.enter_context(mail_server(authenticator=authenticator, auth_required=True, **encryption))
            mailbox.sign_ins = sign_ins
            return mailbox

        yield serve


@pytest.fixture
def configure(settings, monkeypatch, tmp_path, reviewer):
    """Take the mail settings from the environment, as a server does."""
    AUTHORITY.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    set_address(reviewer.person, ADDRESS, confirmed=True)

    def configure(scheme, mailbox, login="mailer%40example.com:p%40ss%2Fword@"):
        monkeypatch.setenv("HANDRAIL_SMTP_URL", f"{scheme}://{login}127.0.0.1:{mailbox.port}")
        for name, value in runpy.run_path(handrail.settings.mail.__file__).items():
            if name.startswith(("EMAIL_", "MAIL_")):
                setattr(settings, name, value)
        settings.PUBLIC_URL = "http://localhost"

    return configure


@pytest.fixture
def send_all(agent, admin, reviewer, caplog):
    """Send a notification, an invitation and a confirmation. Returns the place where each would report a failure."""

    def send_all():
        agent.hand_off()
        run_all()
        invited = admin.browser.post("/p/support/settings/people", way="mail", whom="new@example.com", role="viewer")
        caplog.clear()
        reviewer.browser.post("/accounts/profile/", email="other@example.com")
        pages = admin.browser.read("/p/support/settings/notifications"), invited.text
        return [*map(html.unescape, pages), caplog.text]

    return send_all


@pytest.mark.parametrize("scheme", SCHEMES)
def test_mail_and_the_password_travel_encrypted(serve, configure, send_all, scheme):
    configure(scheme, mailbox := serve(scheme))
    send_all()
    assert [each.recipients for each in mailbox.messages] == [[ADDRESS], ["new@example.com"], ["other@example.com"]]
    assert "Draft clauses 1 to 3" in text_of(mailbox.messages[0])
    assert mailbox.sign_ins == [(b"mailer@example.com", b"p@ss/word", True)] * 3


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("certificate", "cause"),
    [
        (trustme.CA().issue_cert("127.0.0.1"), "unable to get local issuer certificate"),
        (AUTHORITY.issue_cert("mail.example.com"), "IP address mismatch"),
        (AUTHORITY.issue_cert("127.0.0.1", not_after=trustme.DEFAULT_NOT_BEFORE), "certificate has expired"),
    ],
    ids=["unknown authority", "another name", "expired"],
)
def test_a_server_with_an_untrusted_certificate_is_sent_nothing(serve, configure, send_all, scheme, certificate, cause):
    configure(scheme, mailbox := serve(scheme, certificate))
    for report in send_all():
        assert f"The mail server's certificate is not trusted ({cause}" in report
    assert (mailbox.messages, mailbox.sign_ins, Invitation.objects.count()) == ([], [], 0)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_server_without_encryption_is_sent_nothing(serve, configure, send_all, scheme):
    configure(scheme, mailbox := serve("smtp"))
    for report in send_all():
        assert "does not offer the encryption" in report
    assert (mailbox.messages, mailbox.sign_ins) == ([], [])


@pytest.mark.parametrize(
    ("scheme", "login", "words"),
    [("smtp+starttls", "mailer:hush-hush@", "refused the user and password"), ("smtp", "", "It asks for encryption")],
)
def test_a_wrong_password_or_a_missing_starttls_is_named(serve, configure, send_all, scheme, login, words):
    configure(scheme, mailbox := serve("smtp+starttls"), login)
    for report in send_all():
        assert (words in report, "hush-hush" in report) == (True, False)
    assert mailbox.messages == []
