from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from handoffs import clock
from handoffs.models import Person
from handrail.notifications.models import Delivery, State
from handrail.reports.weekly import WEEK
from tests.support.mail import mail_server
from tests.support.programs import eventually
from tests.support.servers import Server


def test_two_servers_and_a_restart_send_each_person_one_mail(environment, project, approver, admin):
    def subscribe(who):
        Person.objects.filter(pk=who.person.pk).update(email=f"{who.person.username}@example.com")
        project.weekly_mails.create(person=who.person, due_at=clock.now() - WEEK)

    def all_are_sent(count):
        return list(Delivery.objects.values_list("state", flat=True)) == [State.SENT] * count

    with mail_server() as mailbox:
        variables = environment | {"HANDRAIL_SMTP_URL": mailbox.url, "HANDRAIL_MAIL_FROM": "handrail@example.com"}
        subscribe(approver)
        with ExitStack() as running, ThreadPoolExecutor(2) as threads:
            list(threads.map(lambda _: running.enter_context(Server(variables)), range(2)))
            eventually(lambda: all_are_sent(1))
        subscribe(admin)  # This person's mail shows that the restarted server has looked for what is due.
        with Server(variables):
            eventually(lambda: all_are_sent(2))

    assert [message.recipients for message in mailbox.messages] == [["approver@example.com"], ["admin@example.com"]]
