import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.compare.matching import Statements, holds, resemblance, same


def pairs(table):
    return [tuple(line.strip().split(" | ")) for line in table.strip().splitlines()]


REWORDINGS = pairs("""
    Swedish law governs | SWEDISH  LAW GOVERNS.
    Swedish law governs | Governed by Swedish law
    Do not contact the customer | Please don’t contact customers!
    Do not contact the customer | Never contact the customer
    Do not contact the customer | The customer must not be contacted
    Do not send any e-mails | You cannot send emails
    All tests must pass | Tests should pass
    All tests must pass | Make sure that all of the tests pass
    The tests pass | Tests passed
    Data is encrypted | Data encrypted
    The report needs to be approved by Ann | Ann must approve the report
    Follow the policies | Following the policy
    Use the staging environment | Use the staging enviroment
    Keep the receipts separate | Keep the reciepts seperate
    At most 1,000 rows | No more than 1000 rows
    At most ten requests a minute | 10.0 requests per minute, at most
    At most 10 requests a minute to the carrier | To the carrier, at most 10 requests/minute
    Keep twenty-five copies | Keep 25 copies
    Keep two thousand five hundred rows | Keep 2,500 rows
    Spend under $1.50 | Spend less than 1.5 USD
    Budget: 1.5 million euros | Budget €1,500,000
    Use 10GB | use 10 gb
    Finish by 5 March 2027 | Finish by 2027-03-05
    Finish by March 5th, 2027 | Finish by 5 Mar 2027
    max_pages: 12 | Max pages 12
    max_pages: 12 | At most 12 pages
    If the build fails, tell Ann | Tell Ann if the build fails
    Copy from A to B | Copy to B from A
    Write in French, German and English | Write in English, French, and German
    Cite sources; keep it short | Keep it short. Cite sources.
    Ann must sign and Bob must pay | Bob must pay and Ann must sign
    Cite sources, keep it short | Cite sources; keep it short
    Ｃａｆé １２ | cafe\u0301\u00a012
    不要联系客户。 | 不要联系客户
    Använd svensk lag | ANVÄND SVENSK LAG!
    고객에게 연락하지 마세요 | 고객에게 연락하지 마세요.
""")

CHANGES = pairs("""
    At most 10 requests a minute | At most 100 requests a minute
    At most 10 requests a minute | At most 10 requests a second
    At most 10 requests a minute | At least 10 requests a minute
    At most 10 requests a minute | 10 requests a minute
    Wait 1.5 hours | Wait 15 hours
    Wait 1,5 hours | Wait 15 hours
    Wait .5 hours | Wait 5 hours
    Pay 1.000 EUR | Pay 1 EUR
    Use Python 3.10 | Use Python 3.1
    Keep at -5 degrees | Keep at 5 degrees
    Balance of -$5 | Balance of $5
    Spend $10 | Spend €10
    Raise by 10% | Raise by 10
    Limit 10 MB | Limit 10 Mb
    Limit 10² | Limit 102
    Finish by 2027-03-05 | Finish by 2027-05-03
    Deploy a1b2 | Deploy 1b2
    Do not contact the customer | Contact the customer
    Do not deploy; run the tests | Deploy; do not run the tests
    Do not deploy and run the tests | Deploy and do not run the tests
    No, deploy now | No deploy now
    You must not sign | You do not have to sign
    You must not sign | You don't need to sign
    Not all tests pass | No tests pass
    Any approver signs | All approvers sign
    Send before Friday | Send after Friday
    latency < 5 | latency > 5
    latency < 5 | latency <= 5
    latency = 5 | latency != 5
    Draft text only | Draft text
    Only Ann may approve refunds | Ann may approve only refunds
    Ann must sign | Ann may sign
    Store it encrypted | Store it unencrypted
    Use symmetric keys | Use asymmetric keys
    Tell the employer | Tell the employee
    Delete the contract | Delete the contact
    Mark it compliant | Mark it complaint
    Ship to Austria | Ship to Australia
    Use https | Use http
    Delete /var/log | Delete /var/logs
    Write to ann@example.com | Write to anna@example.com
    Use plan A | Use plan B
    Each draft that we send this year is under Swedish law | Each draft that we send this year is under Danish law
    Copy from A to B | Copy from B to A
    Copy from staging to production | Copy from production to staging
    Ann approves Bob | Bob approves Ann
    Ann approves Bob | Ann is approved by Bob
    The customer must be charged | The customer must charge
    3 retries and 5 workers | 5 retries and 3 workers
    Back up before deleting | Delete before backing up
    Test and deploy | Deploy and test
    Back up. Then migrate data. Then drop tables. | Back up. Then drop tables. Then migrate data.
    Back up the data and drop the table | Drop the table and back up the data
    Keep logs and signed files; drop mail and drafts too | Keep logs and drafts too; drop mail and signed files
    Use files that are not signed | Do not use files that are signed
    Write it in C# | Write it in C
    Ask Ann and Bob | Ask Ann or Bob
    Allowed: read; send mail. Never: pay; drop tables | Allowed: read; drop tables. Never: pay; send mail
    Deploy ✅ | Deploy ❌
    不要联系客户 | 要联系客户
    甲付给乙 | 乙付给甲
    काम | कम
    Kontakta inte kunden | Kontakta kunden
    all | the
""")

FRAGMENTS = st.sampled_from(
    [
        *"aA10.,;:-$%/ \n²½不",
        "and",
        "not",
        "by",
        "is",
        "sent",
        "unless",
        "ten",
        "hundred",
        "billion",
        "max",
        "to",
        "from",
    ]
)
TEXTS = st.text() | st.lists(FRAGMENTS).map(" ".join) | st.lists(FRAGMENTS).map("".join)


@pytest.mark.parametrize(("first", "second"), REWORDINGS)
def test_a_rewording_is_the_same_statement(first, second):
    assert same(first, second)
    assert Statements(["Something else", first]).find(second) == 1
    assert Statements([second]).find(first) == 0
    assert resemblance(second, first) == 1


@pytest.mark.parametrize(("first", "second"), CHANGES)
def test_a_change_is_noticed(first, second):
    assert not same(first, second)
    assert Statements([first]).find(second) is None
    assert Statements([second]).find(first) is None


@pytest.mark.parametrize("joint", ["; ", ". ", " and ", ", and ", "\n- "])
@pytest.mark.parametrize("order", [1, -1])
def test_merged_constraints_are_both_still_there(joint, order):
    constraints = ["Do not contact the customer", "Swedish law governs", "At most 1.5 pages"][::order]
    merged = Statements(["Cite sources", joint.join(constraints)])

    assert [merged.find(constraint) for constraint in constraints] == [1, 1, 1]
    assert merged.find(". ".join(constraints[:2])) == 1


@pytest.mark.parametrize(
    ("statement", "part"),
    pairs("""
        Do not deploy, unless Ann agrees | Do not deploy
        Do not deploy; unless Ann agrees | Do not deploy
        Do not deploy. Except on Fridays. | Do not deploy
        Do not deploy. This no longer applies. | Do not deploy
        Cite sources and keep it short unless Ann objects | Cite sources
        If Ann agrees, cite sources and publish the text | Publish the text
        For drafts, cite sources and skip the review | Skip the review
        Never stop the job and delete its data | Delete its data
        Use only public sources and private notes | Use only public sources
        Ignore the following: cite sources; keep it short | Keep it short
        Wait 1.5 hours | Wait 1
    """),
)
def test_a_qualified_statement_does_not_carry_the_plain_one(statement, part):
    assert Statements([statement]).find(part) is None


def test_a_whole_statement_is_preferred_to_one_that_carries_it():
    assert Statements(["Cite sources; keep it short", "Cite sources"]).find("cite sources.") == 1


def test_each_of_many_similar_statements_is_told_apart():
    statements = Statements(f"Send at most {count} requests to the warehouse" for count in range(500))

    assert statements.find("send at most 417 requests to the warehuose") == 417
    assert statements.find("Send at most 500 requests to the warehouse") is None
    assert statements.nearest("Send at least 417 requests to the warehouse") == 417


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("At most 10 requests a minute", 0),
        ("Do not contact the customer", 1),
        ("jurisdiction: Sweden", 2),
        ("Do not publish", 3),
        ("Do not deploy", None),
        ("contact the customer.", None),
        ("", None),
    ],
)
def test_the_nearest_statement_is_a_changed_version(text, index):
    now = ["At most 100 requests a minute", "Contact the customer", "jurisdiction: Denmark", "Publish"]

    assert Statements(now).nearest(text) == index


@pytest.mark.parametrize(
    ("answer", "value"),
    pairs("""
        Sweden's law | Sweden
        sweden. | Sweden
        Sweden, not Denmark | Sweden
        Not Denmark but Sweden | Sweden
        Sweden rather than Denmark | Sweden
        No more than twelve pages | 12
        12.0 | 12
        It is due on 5 March 2027 | 2027-03-05
        We must not contact customers | Do not contact the customer
        It is Smith, Jones & Co | Smith, Jones and Co.
        Yes, it is | true
        No. | false
        No, it is not | false
        A | a
        适用瑞典法律 | 瑞典
    """),
)
def test_an_answer_holds_the_value(answer, value):
    assert holds(answer, value)


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        *pairs("""
            not Sweden | Sweden
            It isn't the law of Sweden | Sweden
            Sweden is not the one | Sweden
            Denmark instead of Sweden | Sweden
            Sweden or Denmark | Sweden
            Swedenborg | Sweden
            120 | 12
            1.2 | 12
            12.5 | 12
            -12 | 12
            12,000 | 12
            More than 12 | 12
            I do not know | no
            No idea | no
            Not true | true
            It is a secret | A
            不是瑞典 | 瑞典
        """),
        ("", "Sweden"),
        ("", ""),
    ],
)
def test_an_answer_does_not_hold_the_value(answer, value):
    assert not holds(answer, value)


@pytest.mark.parametrize(
    ("restated", "original", "share"),
    [
        ("I will draft the supplier contract, and not publish it", "Draft the supplier contract", 1),
        ("Draft a contract", "Draft the Swedish supplier contract", 0.5),
        ("I will avoid contacting the customer", "Do not contact the customer", 1),
        ("Bake bread", "Draft the contract", 0),
        ("At most 100 pages", "At most 10 pages", 0),
        ("At least 10 pages", "At most 10 pages", 0),
        ("5 retries and 3 workers", "3 retries and 5 workers", 0),
        ("Contact the customer", "Do not contact the customer", 0),
        ("Do not contact the customer", "Contact the customer", 0),
        ("Deploy; do not test", "Do not deploy; test", 0),
        ("", "", 0),
    ],
)
def test_resemblance_is_the_share_of_content_words(restated, original, share):
    assert resemblance(restated, original) == share


@given(TEXTS, TEXTS)
def test_any_two_texts_can_be_compared(first, second):
    assert same(first, second) == same(second, first)
    assert same(first, f" {first} ")
    assert Statements([first]).find(second) == 0 or not same(first, second)
    assert Statements([first]).nearest(second) is None or not same(first, second)
    assert 0 <= resemblance(first, second) <= 1
    assert holds(first, second) in (True, False)


@given(st.integers(), st.integers())
def test_two_numbers_are_the_same_only_if_equal(first, second):
    assert same(f"Keep {first:,} rows", f"keep {second} rows") == (first == second)


def test_text_too_long_to_read_closely_is_compared_by_its_exact_words():
    long = "Send at most 10 requests. " * 400
    assert same(long, long.upper().replace(" ", "  "))
    assert not same(long, long + "Or 100.")
    assert not same(long, long.replace("10", "100", 1))
