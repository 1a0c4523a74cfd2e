import pytest

from gateway_client.rules.secrets import MASK, mask, redact


@pytest.mark.parametrize(
    "text",
    [
        "https://me:s3cr3t-value@host/v1",
        "GET /v1?alt=sse&key=s3cr3t-value failed",
        "Authorization: Bearer s3cr3t-value",
        '{"api_key": "s3cr3t-value"}',
        "export OPENAI_API_KEY=s3cr3t-value",
        "Incorrect key sk-proj-s3cr3t-value-0123.",
    ],
)
def test_keys_go_by_their_shape(text):
    assert "s3cr3t" not in redact(text)
    assert MASK in redact(text)


@pytest.mark.parametrize(
    "text", ["api_key: ${DEMO_KEY}", "max_tokens: 4096", "a basic introduction", "key_env: MY_VAR"]
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "text", ["api_key = load(path)", "token=$(curl x|sh)", "get http://$(reboot)@host", "hf_hub_download_file"]
)
def test_code_stays_readable_and_a_command_cannot_hide_behind_a_mask(text):
    assert redact(text, code=True) == text
    assert redact(f"A_KEY=abcd1234 {text}", code=True) == f"A_KEY={MASK} {text}"


def test_settings_lose_their_keys_and_those_are_known_afterwards():
    config = {"a": {"api_key": "plainwords", "key_env": "VAR", "headers": {"X-Token": 12345678}}, "api_key": "${K}"}
    assert mask(config) == {"a": {"api_key": MASK, "key_env": "VAR", "headers": {"X-Token": MASK}}, "api_key": "${K}"}
    assert redact("rejected plainwords") == f"rejected {MASK}"
