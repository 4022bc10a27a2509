from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from django.db import connection

from handoffs import clock
from handoffs.models import Person
from handrail.notifications.models import Delivery, State
from handrail.reports.weekly import WEEK
from tests.support.mail import mail_server
from tests.support.programs import Redis, eventually, need
from tests.support.servers import Server, Worker


def test_two_processes_and_a_restart_send_each_person_one_mail(environment, project, approver, admin):
    """Celery needs PostgreSQL, so there the processes are workers."""
    process = Worker if connection.vendor == "postgresql" else Server

    def subscribe(who):
        Person.objects.filter(pk=who.person.pk).update(email=f"{who.person.username}@example.com")
        project.weekly_mails.create(person=who.person, due_at=clock.now() - WEEK)

    def all_are_sent(count):
        return list(Delivery.objects.values_list("state", flat=True)) == [State.SENT] * count

    with mail_server() as mailbox, ExitStack() as services:
        variables = environment | {"HANDRAIL_SMTP_URL": mailbox.url, "HANDRAIL_MAIL_FROM": "handrail@example.com"}
        if process is Worker:
            variables["HANDRAIL_BROKER_URL"] = services.enter_context(Redis(need("redis-server"))).url
        subscribe(approver)
        with ExitStack() as running, ThreadPoolExecutor(2) as threads:
            list(threads.map(lambda _: running.enter_context(process(variables)), range(2)))
            eventually(lambda: all_are_sent(1))
        subscribe(admin)  # This person's mail shows that the restarted process has looked for what is due.
        with process(variables):
            eventually(lambda: all_are_sent(2))

    assert [message.recipients for message in mailbox.messages] == [["approver@example.com"], ["admin@example.com"]]
