import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway_client.home.log import MAX_READ, LogWatch
from gateway_client.home.paths import Home
from gateway_client.rules.doctor.log_reader import LogReader
from gateway_client.rules.doctor.outcome import Cause, cause_of, tidy_error

USING = "Auxiliary approval: using beta (b-one) at http://127.0.0.1:1/v1/"
FAILED = "Auxiliary approval: connection error on beta (Connection error.), trying fallback"
FELL_BACK = "Auxiliary approval: connection error on beta — falling back to main agent model main-agent(alpha) (a-one)"
GAVE_UP = "Smart approvals: LLM call failed after 1.0s (RateLimitError: Error code: 429 - slow down), escalating"


def lines(*messages):
    return "".join(f"2026-09-18 10:00:00,000 INFO [abc] agent.auxiliary_client: {message}\n" for message in messages)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "logs").mkdir()
    return tmp_path / "logs" / "agent.log"


def watch_of(log, **options):
    return LogWatch(Home(*[log.parent.parent] * 3), **options)


def append(log, text):
    with log.open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    ("messages", "summary"),
    [
        ([USING, FAILED, FELL_BACK], "connection refused, fell back to a-one"),
        ([USING, FAILED, FELL_BACK, GAVE_UP], "connection refused"),
        ([USING, GAVE_UP], "rate limited (429)"),
        ([FAILED.replace("approval", "approval (async)")], "connection refused"),
        (
            ["Auxiliary approval: provider openrouter unavailable, trying auto-detection chain", USING],
            "no credentials, fell back to b-one",
        ),
    ],
)
def test_the_lines_of_one_call_make_one_outcome(messages, summary):
    assert [(outcome.task, outcome.summary) for outcome in LogReader().feed(lines(*messages))] == [
        ("approval", summary)
    ]


def test_a_later_call_that_logs_no_trouble_went_well():
    reader = LogReader()
    reader.feed(lines(USING, FAILED, FELL_BACK, USING))
    assert reader.latest["approval"].ok


def test_text_that_only_quotes_a_failure_is_none():
    assert LogReader().feed(lines(f"user said: {FAILED}") + f"{FAILED}\n") == []


def test_the_watch_starts_at_the_end_and_waits_for_whole_lines(log):
    append(log, lines(USING, GAVE_UP))
    watch = watch_of(log)
    text = lines(USING, FAILED)
    append(log, text[:-20])
    assert watch.poll() == []
    append(log, text[-20:])
    assert [(outcome.model, outcome.cause) for outcome in watch.poll()] == [("b-one", Cause.REFUSED)]


def test_the_watch_follows_a_log_that_appears_or_is_rotated(log):
    watch = watch_of(log)
    assert watch.poll() == []
    append(log, lines(USING, GAVE_UP))
    assert len(watch.poll()) == 1
    log.rename(log.with_suffix(".1"))
    log.write_bytes(b"\xff\xfe\n" + lines(USING, USING, GAVE_UP).encode())
    assert len(watch.poll()) == 1


def test_only_the_end_of_a_huge_log_is_read(log):
    append(log, lines("Title generation failed: old") + "x" * MAX_READ + "\n" + lines(GAVE_UP))
    assert [outcome.task for outcome in watch_of(log, history=True).poll()] == ["approval"]


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("Error code: 429 - {'error': {'message': 'You exceeded your current quota'}}", Cause.QUOTA),
        ("Error code: 401 - {'error': 'the token timed out'}", Cause.KEY),
        ("""HTTP 400: {"error": {"message": "Unknown field", "param": "reasoning"}}""", Cause.FIELD),
        ("connection error: Request timed out.", Cause.TIMEOUT),
        ("Provider 'x' is set in config.yaml but no API key was found", Cause.LOGIN),
        ("'CommandTokenSource' object has no attribute 'strip'", Cause.OTHER),
    ],
)
def test_causes(error, cause):
    assert cause_of(tidy_error(error)) == cause


def test_an_error_is_cut_to_its_message_without_keys():
    body = "{'error': {'message': \"Can't use sk-abcdefghijklmnop1234\", 'type': 'auth', 'code': 'bad_key'}}"
    assert tidy_error(f"Error code: 401 - {body}") == "HTTP 401: Can't use ••• · bad_key"


@given(
    st.lists(st.tuples(st.sampled_from([USING, FAILED, FELL_BACK, GAVE_UP]), st.integers(0, 120), st.text(max_size=9)))
)
def test_the_result_does_not_depend_on_how_damaged_lines_arrive(damaged):
    messages = [message[:cut] + junk.replace("\n", "") for message, cut, junk in damaged]
    whole, piecemeal = LogReader(), LogReader()
    whole.feed(lines(*messages))
    for message in messages:
        piecemeal.feed(lines(message))
    assert whole.latest == piecemeal.latest
